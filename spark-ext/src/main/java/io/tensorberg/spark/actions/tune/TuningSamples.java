package io.tensorberg.spark.actions.tune;

import static org.apache.spark.sql.functions.call_function;
import static org.apache.spark.sql.functions.lit;

import io.tensorberg.hash.Hasher;
import io.tensorberg.hash.KeyAdvice;
import io.tensorberg.join.BlockJoin;
import io.tensorberg.join.block.Block;
import io.tensorberg.join.block.JoinCursor;
import io.tensorberg.join.collect.ThresholdCollector;
import io.tensorberg.prune.Recall;
import io.tensorberg.spark.actions.ActionOption;
import io.tensorberg.spark.actions.Columns;
import io.tensorberg.spark.actions.Comparison;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.shim.Classic;
import io.tensorberg.spark.shim.Nodes;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.spark.type.TensorReader;
import io.tensorberg.tensor.Checks;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Samples of one table, and what they show of a self-join at one threshold. */
final class TuningSamples {
  private static final int PROBES = 1000;
  private static final int NEAR_PAIRS = 2000;
  private static final int KEY_ROWS = 2000;
  private static final double SAMPLE_BYTES = 100e6;
  private static final double SAMPLE_ROWS = 50_000;
  private static final double BUCKET_BYTES = 256e6;

  final long rows;
  final Metric metric;

  /** The type of the column, or for arrays and texts the default one for the metric. */
  private final TensorType type;

  final int probes;
  final double expectedPairs;
  private final double radius;
  private final double rowBytes;
  private final List<Tensor> sample;
  private final List<List<Tensor>> near;

  /** What joining the sample with itself in one mode took, and found. */
  record Trial(double seconds, long pairs) {}

  TuningSamples(Dataset<Row> table, StructField vector, Metric metric, double radius) {
    Optional<TensorType> declared = TensorColumn.of(vector.dataType()).map(TensorColumn::type);
    this.metric = metric;
    this.radius = radius;
    Column column = Columns.named(vector.name());
    Dataset<Row> all =
        table
            .where(column.isNotNull())
            .select(
                (declared.isPresent() ? column : call_function("array_to_tensor", column))
                    .as("right_vector"));
    rows = all.count();
    Dataset<Row> probed =
        onDriver(
            all.sample(Math.min(1, (double) PROBES / Math.max(1, rows)), 1).toDF("left_vector"));
    List<List<Tensor>> probeRows = collect(probed);
    probes = probeRows.size();
    if (probes < 2) {
      throw ActionOption.TABLE.invalid(
          "it needs at least two vectors in %s to be tuned", vector.name());
    }
    type = declared.orElseGet(() -> defaultType(probeRows.get(0).get(0).dim(), metric));
    rowBytes = probeRows.stream().mapToLong(row -> row.get(0).heapBytes()).average().orElseThrow();
    double wanted = Math.min(SAMPLE_ROWS, SAMPLE_BYTES / rowBytes);
    sample =
        new ArrayList<>(
            collect(all.sample(Math.min(1, wanted / rows), 2).select("right_vector")).stream()
                .map(row -> row.get(0))
                .toList());
    Collections.shuffle(sample, new Random(3));

    // The probes meet the whole table, as near pairs are too rare to be found within a sample.
    Column distance = Comparison.distance(metric);
    Dataset<Row> pairs = probed.join(all, distance.leq(radius)).hint("recall", "1");
    Row counts = pairs.agg(functions.count(lit(1)), functions.count_if(distance.equalTo(0))).head();
    // Each probe has also met itself, which is one of the pairs at distance 0.
    long selves =
        probeRows.stream().filter(row -> metric.distance(row.get(0), row.get(0)) == 0).count();
    long count = counts.getLong(0) - selves;
    expectedPairs = count / 2.0 * rows / probes;
    double share = Math.min(1, NEAR_PAIRS / (count + 1.0));
    double copies = 1 - (double) selves / Math.max(1, counts.getLong(1));
    Column chance = functions.when(distance.equalTo(0), share * copies).otherwise(share);
    near = collect(pairs.where(functions.rand(4).lt(chance)));
  }

  static TensorType defaultType(int dim, Metric metric) {
    return TensorType.parse(
        "tensor(dim=%s, metric=%s)"
            .formatted(dim, metric == Metric.HAMMING ? Metric.EUCLIDEAN : metric));
  }

  /** A few rows, fixed so that every query over them sees the same ones. */
  private static Dataset<Row> onDriver(Dataset<Row> rows) {
    QueryExecution query = rows.queryExecution();
    return Classic.ofRows(
        query.sparkSession(),
        Nodes.localRelation(
            query.analyzed().output(), Scala.seqOf(query.executedPlan().executeCollect())));
  }

  static List<List<Tensor>> collect(Dataset<Row> vectors) {
    StructType[] types =
        Arrays.stream(vectors.schema().fields())
            .map(StructField::dataType)
            .toArray(StructType[]::new);
    List<TensorReader> readers = Arrays.stream(types).map(TensorReader::new).toList();
    List<List<Tensor>> rows = new ArrayList<>();
    for (InternalRow row : vectors.queryExecution().executedPlan().executeCollect()) {
      rows.add(
          IntStream.range(0, row.numFields())
              .mapToObj(i -> readers.get(i).read(row.getStruct(i, types[i].length())))
              .toList());
    }
    return rows;
  }

  int sampleSize() {
    return sample.size();
  }

  boolean hasNearPairs() {
    return !near.isEmpty();
  }

  /** The better of two runs, as the first also compiles the code. */
  Trial trial(Recall recall) {
    Block block = Block.of(sample);
    long[] keys = sample.stream().mapToLong(Hasher.of(type)::key).toArray();
    BlockJoin join = new BlockJoin(metric, recall.probability());
    Trial best = new Trial(Double.POSITIVE_INFINITY, 0);
    for (int run = 0; run < 2; run++) {
      long start = System.nanoTime();
      ThresholdCollector matches = new ThresholdCollector(radius);
      JoinCursor sweep =
          recall.sameKey()
              ? join.selfJoinSameKey(block, keys, matches)
              : join.selfJoin(block, matches);
      long pairs = 0;
      for (; sweep.step(); matches.clear()) {
        pairs +=
            IntStream.range(0, matches.size())
                .filter(m -> matches.left(m) != matches.right(m))
                .count();
      }
      best = new Trial(Math.min(best.seconds, (System.nanoTime() - start) / 1e9), pairs);
    }
    return best;
  }

  private List<Tensor> keyRows() {
    return sample.subList(0, Math.min(KEY_ROWS, sample.size()));
  }

  KeyAdvice measure() {
    return KeyAdvice.measure(type, keyRows(), near);
  }

  KeyAdvice advise() {
    return KeyAdvice.best(type, metric, radius, keyRows(), near);
  }

  int buckets() {
    return (int) Math.min(Checks.MAX_BUCKETS, Math.ceil(rows * rowBytes / BUCKET_BYTES));
  }
}
