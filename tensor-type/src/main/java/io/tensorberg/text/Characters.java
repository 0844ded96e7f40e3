package io.tensorberg.text;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;

/** The frozen character table of format 1. The JDK's own tables change with its Unicode version. */
final class Characters {
  static final byte SEPARATOR = 0;
  static final byte LETTER = 1;
  static final byte MARK = 2;
  static final byte SINGLE = 3;

  // No code point above the first two planes has a case.
  private static final int CASED = 0x20000;
  private static final byte[] KINDS = new byte[Character.MAX_CODE_POINT + 1];
  private static final int[] FOLDED = new int[CASED];

  static {
    Arrays.setAll(FOLDED, codePoint -> codePoint);
    InputStream table =
        Objects.requireNonNull(Characters.class.getResourceAsStream("characters-v1.txt"));
    try (var lines = new BufferedReader(new InputStreamReader(table, StandardCharsets.UTF_8))) {
      lines.lines().filter(line -> !line.startsWith("#")).forEach(Characters::load);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Characters() {}

  private static void load(String line) {
    String[] words = line.split(" ", -1);
    for (int i = 1; i < words.length; i++) {
      String[] pair = words[i].split("[->]", -1);
      int first = Integer.parseInt(pair[0], 16);
      int second = Integer.parseInt(pair[pair.length - 1], 16);
      switch (words[0]) {
        case "letter" -> Arrays.fill(KINDS, first, second + 1, LETTER);
        case "mark" -> Arrays.fill(KINDS, first, second + 1, MARK);
        case "single" -> Arrays.fill(KINDS, first, second + 1, SINGLE);
        case "fold" -> FOLDED[first] = second;
        default -> throw new IllegalStateException("Damaged character table: " + line);
      }
    }
  }

  static byte kind(int codePoint) {
    return KINDS[codePoint];
  }

  static int fold(int codePoint) {
    return codePoint < CASED ? FOLDED[codePoint] : codePoint;
  }
}
