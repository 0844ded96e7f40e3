package io.tensorberg.screen;

import io.tensorberg.stored.SketchLayout;

/** The sketch that is being screened, read in place. It is reused, and belongs to one thread. */
public final class SketchRow {
  final SketchLayout layout;

  /** The first plane. */
  final long[] signs;

  byte[] data = new byte[0];
  int start;

  private final long[] code;
  private double codeLength = Double.NaN;

  public SketchRow(SketchLayout layout) {
    this.layout = layout;
    signs = new long[layout.words()];
    code = new long[layout.bits() * layout.words()];
  }

  /** Moves to some bytes. Returns false if they are no sketch of this layout. */
  public boolean pointTo(byte[] bytes, int offset, int length) {
    if (!layout.describes(bytes, offset, length)) {
      return false;
    }
    data = bytes;
    start = offset;
    codeLength = Double.NaN;
    copy(signs);
    return true;
  }

  private void copy(long[] words) {
    for (int word = 0; word < words.length; word++) {
      words[word] = layout.word(data, start, 0, word);
    }
  }

  /** The vector that the levels stand for, as {@link Planes}. */
  long[] code() {
    if (Double.isNaN(codeLength)) {
      copy(code);
      codeLength = Math.sqrt((double) Planes.dot(code, code, signs.length));
    }
    return code;
  }

  /** Its Euclidean length, once it has been asked for. */
  double codeLength() {
    return codeLength;
  }
}
