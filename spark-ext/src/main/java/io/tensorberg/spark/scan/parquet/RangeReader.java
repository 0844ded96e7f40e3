package io.tensorberg.spark.scan.parquet;

import io.tensorberg.spark.catalyst.AnalysisErrors;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.spark.util.ThreadUtils;

/** Reads parts of one file in the background, in few requests that run side by side. */
final class RangeReader {
  /** Just below the connections that S3's client keeps by default. */
  private static final ExecutorService THREADS =
      ThreadUtils.newDaemonCachedThreadPool("tensorberg-read", 48, 10);

  /** Parts that are this near are read as one. */
  private static final long SMALL_GAP = 16 << 10;

  private static final long LOCAL_GAP = 4 << 10;

  /** On object storage, wider gaps are bridged too while one call would make more requests. */
  private static final int FEW_REQUESTS = 8;

  static final long MAX_GAP = 256 << 10;

  private static final long MAX_MERGED = 1 << 30;

  private final InputFile file;
  private final boolean local;

  /** Some of a file's bytes, and after {@link #read} where they are in memory. */
  static final class Part {
    final long offset;
    final int length;
    byte[] data = new byte[0];
    int start;

    Part(long offset, long length) {
      this.offset = offset;
      this.length = Math.toIntExact(length);
    }

    long end() {
      return offset + length;
    }

    ByteArrayInputStream stream() {
      return new ByteArrayInputStream(data, start, length);
    }
  }

  RangeReader(InputFile file) {
    this.file = file;
    local = file.location().startsWith("file:") || file.location().startsWith("/");
  }

  String location() {
    return file.location();
  }

  /** Fills some parts, which must not overlap. */
  CompletableFuture<Void> read(List<Part> parts) {
    List<List<Part>> requests =
        merge(parts.stream().sorted(Comparator.comparingLong(part -> part.offset)).toList());
    Stream<List<List<Part>>> batches =
        local ? Stream.of(requests) : requests.stream().map(List::of);
    return CompletableFuture.allOf(
        batches
            .filter(batch -> !batch.isEmpty())
            .map(batch -> CompletableFuture.runAsync(() -> fill(batch), THREADS))
            .toArray(CompletableFuture<?>[]::new));
  }

  private List<List<Part>> merge(List<Part> parts) {
    long[] gaps =
        IntStream.range(1, parts.size())
            .mapToLong(i -> parts.get(i).offset - parts.get(i - 1).end())
            .sorted()
            .toArray();
    long bridged =
        local
            ? LOCAL_GAP
            : gaps.length < FEW_REQUESTS
                ? SMALL_GAP
                : Math.max(SMALL_GAP, Math.min(MAX_GAP, gaps[gaps.length - FEW_REQUESTS]));
    List<List<Part>> requests = new ArrayList<>();
    for (int first = 0, end = 1; first < parts.size(); end++) {
      if (end == parts.size()
          || parts.get(end).offset - parts.get(end - 1).end() > bridged
          || parts.get(end).end() - parts.get(first).offset > MAX_MERGED) {
        requests.add(parts.subList(first, end));
        first = end;
      }
    }
    return requests;
  }

  private void fill(List<List<Part>> requests) {
    try (SeekableInputStream in = file.newStream()) {
      for (List<Part> request : requests) {
        long offset = request.get(0).offset;
        byte[] data = new byte[(int) (request.get(request.size() - 1).end() - offset)];
        if (in instanceof RangeReadable ranges) {
          ranges.readFully(offset, data);
        } else {
          in.seek(offset);
          IOUtil.readFully(in, data, 0, data.length);
        }
        for (Part part : request) {
          part.data = data;
          part.start = (int) (part.offset - offset);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + location(), e);
    }
  }

  /** Waits for a read, and throws what it threw. */
  static <T> T await(CompletableFuture<T> read) {
    try {
      return read.get();
    } catch (ExecutionException e) {
      throw AnalysisErrors.sneak(Objects.requireNonNullElse(e.getCause(), e));
    } catch (InterruptedException e) {
      throw AnalysisErrors.sneak(e);
    }
  }
}
