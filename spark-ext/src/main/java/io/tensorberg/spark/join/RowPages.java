package io.tensorberg.spark.join;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Packs rows into arrays of bytes, which Spark can store far faster than single rows. */
final class RowPages {
  private static final int PAGE_BYTES = 1 << 18;

  private RowPages() {}

  /** The next page of some rows, of which there must be at least one. */
  static byte[] pack(Iterator<InternalRow> rows) {
    ByteArrayOutputStream page = new ByteArrayOutputStream();
    do {
      UnsafeRow row = (UnsafeRow) rows.next();
      // A whole word, which keeps the row after it aligned.
      page.writeBytes(ByteBuffer.allocate(Long.BYTES).putInt(row.getSizeInBytes()).array());
      page.writeBytes(row.getBytes());
    } while (page.size() < PAGE_BYTES && rows.hasNext());
    return page.toByteArray();
  }

  static Iterator<InternalRow> unpack(byte[] page, int width) {
    ByteBuffer lengths = ByteBuffer.wrap(page);
    UnsafeRow row = new UnsafeRow(width);
    return new RowStream() {
      private int at;

      @Override
      @Nullable InternalRow find() {
        if (at == page.length) {
          return null;
        }
        int length = lengths.getInt(at);
        row.pointTo(page, (long) Platform.BYTE_ARRAY_OFFSET + at + Long.BYTES, length);
        at += Long.BYTES + length;
        return row;
      }
    };
  }
}
