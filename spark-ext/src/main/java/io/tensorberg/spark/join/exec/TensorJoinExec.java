package io.tensorberg.spark.join.exec;

import io.tensorberg.join.collect.Goal;
import io.tensorberg.plan.Side;
import io.tensorberg.spark.catalyst.JavaSparkPlan;
import io.tensorberg.spark.catalyst.Scala;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.collection.immutable.Seq;

/** What our join operators share: their arguments, their text in EXPLAIN, and their tasks' work. */
public abstract class TensorJoinExec extends JavaSparkPlan {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(TensorJoinExec.class);

  protected final JoinSpec spec;
  protected final JoinNotes notes;
  private final JoinExpressions parts;
  private final SparkPlan left;
  private final SparkPlan right;
  private @Nullable JoinMetrics counters;

  protected TensorJoinExec(
      JoinSpec spec, JoinNotes notes, JoinExpressions parts, SparkPlan left, SparkPlan right) {
    this.spec = spec;
    this.notes = notes;
    this.parts = parts;
    this.left = left;
    this.right = right;
  }

  /** The same operator with other expressions and children. */
  protected abstract TensorJoinExec with(
      JoinExpressions newParts, SparkPlan newLeft, SparkPlan newRight);

  /** The join of two RDDs, which in a self-join are one. */
  protected abstract RDD<InternalRow> join(
      JoinWork work, RDD<InternalRow> leftRows, RDD<InternalRow> rightRows);

  @Override
  public final RDD<InternalRow> doExecute() {
    notes.warning().ifPresent(LOG::warn);
    RDD<InternalRow> leftRows = left.execute();
    RDD<InternalRow> rightRows = spec.isSelfJoin() ? leftRows : right.execute();
    if (rightRows.getNumPartitions() == 0 && spec.isSearch()) {
      // Some task has to pad the queries.
      rightRows = sparkContext().parallelize(Scala.seqOf(), 1, Scala.tag(InternalRow.class));
    }
    AttributeSet needed = needed();
    SideRows leftSide =
        new SideRows(
            Side.LEFT, Scala.list(left.output()), Scala.list(parts.leftInputs()), needed, spec);
    SideRows rightSide =
        new SideRows(
            Side.RIGHT, Scala.list(right.output()), Scala.list(parts.rightInputs()), needed, spec);
    JoinWork work =
        new JoinWork(
            spec,
            spec.recall().probability(),
            spec.radius(parts.bound()),
            ClusterResources.of(sparkContext()).taskMemory(spec),
            leftSide,
            rightSide,
            new OutputRows(spec, leftSide, rightSide, parts),
            counters());
    return join(work, leftRows, rightRows);
  }

  /** The columns to keep of each row. A self-join reads one side for both, so for either's sake. */
  private AttributeSet needed() {
    AttributeSet needed = outputSet().$plus$plus(parts.condition().references());
    for (int i = 0; spec.isSelfJoin() && i < left.output().size(); i++) {
      Attribute a = left.output().apply(i);
      Attribute b = right.output().apply(i);
      needed = needed.contains(a) || needed.contains(b) ? needed.$plus(a).$plus(b) : needed;
    }
    return needed;
  }

  private synchronized JoinMetrics counters() {
    if (counters == null) {
      counters = JoinMetrics.create(sparkContext());
    }
    return counters;
  }

  @Override
  public final scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return Scala.map(counters().byName());
  }

  @Override
  public final scala.collection.Iterator<Object> stringArgs() {
    List<Object> words =
        new ArrayList<>(List.of(spec.type().toString(), parts.leftInputs(), parts.rightInputs()));
    Expression bound = parts.bound();
    words.add("metric=" + spec.score());
    words.add(
        spec.goal() instanceof Goal.TopK top
            ? "k=" + top.k()
            : "threshold=" + (bound.foldable() ? bound.eval(null) : bound));
    words.add("recall=" + spec.recall());
    words.add(notes.toString());
    if (spec.isSelfJoin()) {
      words.add("self-join");
    }
    if (!spec.isSearch() || !parts.condition().equals(Literal.TrueLiteral())) {
      words.add(parts.condition());
    }
    return Scala.seq(words).iterator();
  }

  @Override
  public final Seq<Attribute> output() {
    return parts.output();
  }

  @Override
  public final AttributeSet producedAttributes() {
    AttributeSet own = AttributeSet.apply(Scala.<Expression>seq(Scala.stream(parts.computed())));
    return spec.type() instanceof ExistenceJoin join ? own.$plus(join.exists()) : own;
  }

  @Override
  public final Seq<SparkPlan> children() {
    return Scala.seqOf(left, right);
  }

  @Override
  protected final SparkPlan withChildren(List<SparkPlan> children) {
    return with(parts, children.get(0), children.get(1));
  }

  @Override
  protected final List<Object> arguments() {
    return List.of(
        parts.leftInputs(),
        parts.rightInputs(),
        parts.bound(),
        parts.condition(),
        parts.computed(),
        parts.output(),
        left,
        right,
        spec);
  }

  @Override
  @SuppressWarnings("unchecked")
  public final SparkPlan makeCopy(Object[] arguments) {
    JoinExpressions newParts =
        new JoinExpressions(
            Scala.seq((scala.collection.Seq<Expression>) arguments[0]),
            Scala.seq((scala.collection.Seq<Expression>) arguments[1]),
            (Expression) arguments[2],
            (Expression) arguments[3],
            Scala.seq((scala.collection.Seq<Attribute>) arguments[4]),
            Scala.seq((scala.collection.Seq<Attribute>) arguments[5]));
    return copy(() -> with(newParts, (SparkPlan) arguments[6], (SparkPlan) arguments[7]));
  }

  @Override
  public final SparkPlan clone() {
    return copy(() -> with(parts, left.clone(), right.clone()));
  }
}
