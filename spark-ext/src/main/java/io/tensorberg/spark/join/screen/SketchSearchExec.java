package io.tensorberg.spark.join.screen;

import io.tensorberg.prune.Pruning;
import io.tensorberg.prune.Recall;
import io.tensorberg.screen.Probes;
import io.tensorberg.screen.RadiusScreen;
import io.tensorberg.spark.catalyst.JavaSparkPlan;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.expr.Threshold;
import io.tensorberg.spark.join.exec.JoinNotes;
import io.tensorberg.spark.type.TensorReader;
import io.tensorberg.tensor.Metric;
import io.tensorberg.tensor.Tensor;
import io.tensorberg.tensor.TensorType;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * Leaves out the rows of a scan whose sketches show them to be far from one query. The operators
 * around it still filter and sort by the true distance.
 */
public final class SketchSearchExec extends JavaSparkPlan {
  private static final long serialVersionUID = 1L;

  private final Search search;
  private final Expression query;
  private final Expression bound;
  private final Expression distance;
  private final SparkPlan child;
  private final JoinNotes notes;

  /**
   * What is searched for.
   *
   * @param k the nearest rows that are wanted, or 0 for all within the bound
   */
  public record Search(Metric metric, Recall recall, int k) implements Serializable {}

  /**
   * The query and the bound have no columns.
   *
   * @param distance the distance of one of the child's rows, which is needed only if k is above 0
   */
  public SketchSearchExec(
      Search search, Expression query, Expression bound, Expression distance, SparkPlan child) {
    this.search = search;
    this.query = query;
    this.bound = bound;
    this.distance = distance;
    this.child = child;
    notes = new JoinNotes("recall=" + search.recall(), null);
  }

  @Override
  public RDD<InternalRow> doExecute() {
    RDD<InternalRow> rows = child.execute();
    SketchedSide side = SketchedSide.of(rows).orElse(null);
    Tensor vector = side == null ? null : vector(side.type());
    if (side == null || vector == null) {
      return rows;
    }
    SelectedRdd selected = side.select(select(side, vector));
    notes.screened("sketches left %d of %d rows".formatted(selected.rowCount(), side.rowCount()));
    return selected;
  }

  /** The query, or null if it has no distances. The child then gives their NULLs, or the error. */
  private @Nullable Tensor vector(TensorType type) {
    Object value = new TryEval(query).eval(null);
    try {
      Tensor vector = value == null ? null : new TensorReader(query.dataType()).read(value);
      return vector == null
              || vector.dim() != type.dim()
              || (search.metric() == Metric.COSINE && vector.nnz() == 0)
          ? null
          : vector;
    } catch (IllegalArgumentException malformed) {
      return null;
    }
  }

  private Selection select(SketchedSide side, Tensor vector) {
    TensorType type = side.type();
    Probes probe = Probes.of(type, List.of(vector));
    double radius = Threshold.radius(bound);
    double miss = 1 - search.recall().probability();
    if (search.k() > 0) {
      return new NearestRounds(side, probe, search.metric(), search.k(), radius, miss)
          .select(KthDistances.ofKey(Trees.bind(distance, Scala.list(child.output())), search.k()));
    }
    Pruning pruning = Pruning.of(search.metric(), radius, search.recall(), type);
    SketchedSide near = side.filter(pruning.reaching(vector, type));
    RadiusScreen screen = RadiusScreen.of(probe, search.metric(), radius, miss - pruning.risk());
    return RadiusPass.run(near, screen, RadiusScreen.Partners.FIRST, Double.POSITIVE_INFINITY)
        .selection();
  }

  @Override
  public String nodeName() {
    return "TensorSketchSearch";
  }

  @Override
  public scala.collection.Iterator<Object> stringArgs() {
    String wanted =
        search.k() > 0
            ? "k=" + search.k()
            : "threshold=" + (bound.foldable() ? bound.eval(null) : bound);
    return Scala.<Object>seqOf("metric=" + search.metric(), wanted, notes.toString()).iterator();
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(child.output());
  }

  @Override
  public Seq<SparkPlan> children() {
    return Scala.seqOf(child);
  }

  @Override
  protected SparkPlan withChildren(List<SparkPlan> children) {
    return new SketchSearchExec(search, query, bound, distance, children.get(0));
  }

  @Override
  protected List<Object> arguments() {
    return List.of(query, bound, distance, child, search);
  }

  @Override
  public SparkPlan makeCopy(Object[] arguments) {
    return copy(
        () ->
            new SketchSearchExec(
                search,
                (Expression) arguments[0],
                (Expression) arguments[1],
                (Expression) arguments[2],
                (SparkPlan) arguments[3]));
  }

  @Override
  public SparkPlan clone() {
    return copy(() -> withChildren(List.of(child.clone())));
  }
}
