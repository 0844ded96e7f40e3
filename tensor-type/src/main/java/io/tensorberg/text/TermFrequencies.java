package io.tensorberg.text;

import io.tensorberg.tensor.Checks;
import io.tensorberg.tensor.SplitMix;
import io.tensorberg.tensor.Tensor;
import java.nio.charset.StandardCharsets;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Hashed term frequencies of a text. Users store them, so docs/format.md fixes every step. */
public final class TermFrequencies {
  private static final long FNV_OFFSET = 0xCBF29CE484222325L;
  private static final long FNV_PRIME = 0x100000001B3L;

  private TermFrequencies() {}

  public static Tensor of(String text, int dim, int ngram) {
    Checks.dim(dim);
    Checks.range("ngram", ngram, Integer.MAX_VALUE);
    List<byte[]> words = words(text);
    int span = Math.min(ngram, words.size());
    int[] positions = new int[words.isEmpty() ? 0 : words.size() - span + 1];
    for (int first = 0; first < positions.length; first++) {
      long hash = FNV_OFFSET;
      for (int i = first; i < first + span; i++) {
        if (i > first) {
          hash = (hash ^ ' ') * FNV_PRIME;
        }
        for (byte unit : words.get(i)) {
          hash = (hash ^ (unit & 0xFF)) * FNV_PRIME;
        }
      }
      positions[first] = (int) Long.remainderUnsigned(SplitMix.mix(hash), dim);
    }
    return count(positions, dim);
  }

  private static Tensor count(int[] positions, int dim) {
    Arrays.sort(positions);
    float[] counts = new float[positions.length];
    int distinct = 0;
    for (int start = 0, end = 0; start < positions.length; start = end) {
      while (end < positions.length && positions[end] == positions[start]) {
        end++;
      }
      positions[distinct] = positions[start];
      counts[distinct++] = (float) (end - start);
    }
    return Tensor.sparse(dim, Arrays.copyOf(positions, distinct), Arrays.copyOf(counts, distinct));
  }

  /** The case-folded words, in UTF-8. */
  static List<byte[]> words(String text) {
    // Blanking first keeps characters that a later Unicode assigns away from the normalizer.
    StringBuilder known = new StringBuilder(text.length());
    text.codePoints()
        .forEach(c -> known.appendCodePoint(Characters.kind(c) == Characters.SEPARATOR ? ' ' : c));
    String normal = Normalizer.normalize(known, Normalizer.Form.NFKC);

    List<byte[]> words = new ArrayList<>();
    StringBuilder word = new StringBuilder();
    for (int i = 0; i < normal.length(); ) {
      int codePoint = normal.codePointAt(i);
      i += Character.charCount(codePoint);
      byte kind = Characters.kind(codePoint);
      if (kind == Characters.LETTER || (kind == Characters.MARK && !word.isEmpty())) {
        word.appendCodePoint(Characters.fold(codePoint));
      } else {
        flush(word, words);
        if (kind == Characters.SINGLE) {
          flush(word.appendCodePoint(codePoint), words);
        }
      }
    }
    flush(word, words);
    return words;
  }

  private static void flush(StringBuilder word, List<byte[]> words) {
    if (!word.isEmpty()) {
      words.add(word.toString().getBytes(StandardCharsets.UTF_8));
      word.setLength(0);
    }
  }
}
