package io.tensorberg.spark.scan.parquet;

import com.github.luben.zstd.ZstdDecompressCtx;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.parquet.ParquetCodecFactory;
import org.apache.iceberg.shaded.org.apache.parquet.bytes.BytesInput;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.CodecFactory;
import org.apache.iceberg.shaded.org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/** Decompresses pages. It belongs to one thread. */
public final class Decompressor implements AutoCloseable {
  private @Nullable ZstdDecompressCtx zstd;
  private @Nullable CodecFactory codecs;

  BytesInput apply(CompressionCodecName codec, byte[] data, int start, int length, int size)
      throws IOException {
    if (codec == CompressionCodecName.UNCOMPRESSED || size == 0) {
      return BytesInput.from(data, start, size);
    }
    if (codec == CompressionCodecName.ZSTD) {
      // Parquet's own codec sets up a stream for each page, which costs more than a small page
      // does.
      zstd = zstd == null ? new ZstdDecompressCtx() : zstd;
      byte[] page = new byte[size];
      return BytesInput.from(page, 0, zstd.decompressByteArray(page, 0, size, data, start, length));
    }
    codecs = codecs == null ? new ParquetCodecFactory(new Configuration(false), 0) : codecs;
    BytesInput stream =
        codecs.getDecompressor(codec).decompress(BytesInput.from(data, start, length), size);
    return BytesInput.from(stream.toInputStream().readNBytes(size));
  }

  @Override
  public void close() {
    if (zstd != null) {
      zstd.close();
      zstd = null;
    }
    if (codecs != null) {
      codecs.release();
      codecs = null;
    }
  }
}
