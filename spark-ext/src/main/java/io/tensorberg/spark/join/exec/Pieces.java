package io.tensorberg.spark.join.exec;

import io.tensorberg.plan.Piece;
import io.tensorberg.plan.Side;
import io.tensorberg.prune.Extent;
import io.tensorberg.spark.scan.iceberg.PiecePartition;
import io.tensorberg.spark.shim.Connectors;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.Partition;
import org.apache.spark.rdd.RDD;
import org.apache.spark.rdd.UnionPartition;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.v2.DataSourceRDDPartition;

/** What is known of the sizes and the keys of a side's partitions, before any is read. */
public final class Pieces {
  /** Without measurements, Spark's estimate of a size can be too high by any factor. */
  private static final double MAX_GUESSED_PARTITION = 32 << 20;

  /** A partition that tells what it holds. */
  public interface Described {
    Piece piece();
  }

  private Pieces() {}

  /** One piece for each partition of a side. */
  public static List<Piece> of(JoinWork work, Side side, RDD<InternalRow> rows) {
    JoinSpec.Size size = side.of(work.spec().leftSize(), work.spec().rightSize());
    Partition[] partitions = rows.partitions();
    double bytes = size.bytes() / Math.max(1, partitions.length);
    // A guess alone never has a partition sliced to fit memory, as a task can go block by block.
    double most = Math.min(MAX_GUESSED_PARTITION, work.memory() / 2.0);
    double believed = size.measured() ? 1 : Math.min(1, most / Math.max(1, bytes));
    long count = (long) Math.ceil(size.rows() * believed / Math.max(1, partitions.length));
    List<Piece> pieces = new ArrayList<>();
    for (Partition partition : partitions) {
      Extent extent =
          work.spec().isAligned() ? Extent.ofBucket(pieces.size(), partitions.length) : null;
      pieces.add(described(partition).orElse(new Piece(count, (long) (bytes * believed), extent)));
    }
    return pieces;
  }

  private static Optional<Piece> described(Partition partition) {
    return partition instanceof Described own
        ? Optional.of(own.piece())
        : scanned(partition).map(PiecePartition::piece);
  }

  /**
   * The piece of a scan that a partition reads. Projections and filters keep the scan's partitions.
   */
  public static Optional<PiecePartition> scanned(Partition partition) {
    if (partition instanceof UnionPartition<?> union) {
      return scanned(union.parentPartition());
    }
    return partition instanceof DataSourceRDDPartition scan
            && Connectors.onlyInput(scan).orElse(null) instanceof PiecePartition piece
        ? Optional.of(piece)
        : Optional.empty();
  }
}
