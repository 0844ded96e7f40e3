package io.tensorberg.spark.analysis.recall;

import io.tensorberg.prune.Recall;
import io.tensorberg.spark.catalyst.AnalysisErrors;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.expr.TensorMeasure;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedHint;

/** The RECALL hint, and the one that dedup gives its own join. */
public final class Hints {
  /** Internal to dedup, which needs only enough pairs to connect each group. */
  public static final String LINKS = "tensorberg_links";

  /** Where a node lies below a hint. */
  private enum Reach {
    QUERY,
    VIEW,
    /** Within a view, below a sort that may choose its first rows by a distance. */
    SORTED_VIEW
  }

  private Hints() {}

  /** Writes each of our hints into the distances of its query. */
  public static LogicalPlan apply(LogicalPlan plan) {
    return plan.resolveOperatorsUp(Scala.total(Hints::aboveSort))
        .resolveOperatorsUp(Scala.total(Hints::applyHint));
  }

  /** The parser puts the ORDER BY of a query above that query's hint. */
  private static LogicalPlan aboveSort(LogicalPlan node) {
    return node instanceof Sort sort
            && sort.child() instanceof UnresolvedHint hint
            && isRecall(hint)
        ? hint.withNewChildren(Scala.seqOf(sort.withNewChildren(Scala.seqOf(hint.child()))))
        : node;
  }

  private static boolean isRecall(UnresolvedHint hint) {
    return hint.name().equalsIgnoreCase("recall");
  }

  private static LogicalPlan applyHint(LogicalPlan node) {
    if (!(node instanceof UnresolvedHint hint) || !hint.resolved()) {
      return node;
    }
    if (isRecall(hint)) {
      return hinted(hint.child(), recall(hint), Reach.QUERY);
    }
    // Only the job's own join, and none in the views that it reads.
    return hint.name().equals(LINKS) && hint.child() instanceof Project pairs
        ? pairs.mapChildren(
            join ->
                join.transformExpressionsUp(
                    Scala.total(e -> e instanceof TensorMeasure d ? d.forLinks() : e)))
        : node;
  }

  private static Recall recall(UnresolvedHint hint) {
    if (hint.parameters().size() != 1) {
      throw AnalysisErrors.refuse("The RECALL hint takes one value, as in RECALL(0.95)");
    }
    // Spark 3.5 leaves the values of a DataFrame's hint as they were given.
    Object given = hint.parameters().head();
    String text = (given instanceof Expression e ? Trees.constant(e, "recall") : given).toString();
    return AnalysisErrors.checked(() -> Recall.parse(text));
  }

  /** A hint is no licence for false rows within a view, which its reader did not write. */
  private static LogicalPlan hinted(LogicalPlan plan, Recall recall, Reach above) {
    // One of Iceberg's views leaves no trace but its alias.
    boolean inView = above != Reach.QUERY || plan instanceof SubqueryAlias;
    boolean sorted = above == Reach.SORTED_VIEW || (inView && plan instanceof Sort);
    Reach reach = sorted ? Reach.SORTED_VIEW : inView ? Reach.VIEW : Reach.QUERY;
    boolean ranks = sorted && (plan instanceof Sort || plan instanceof Project);
    LogicalPlan guarded = inView && above == Reach.QUERY ? RecallScope.guard(plan) : plan;
    return guarded
        .mapChildren(child -> hinted(child, recall, reach))
        .transformExpressionsUp(
            Scala.total(
                e -> {
                  if (e instanceof SubqueryExpression subquery) {
                    return subquery.withNewPlan(hinted(subquery.plan(), recall, reach));
                  }
                  return e instanceof TensorMeasure distance && !(inView && distance.isGuarded())
                      ? distance.withHint(ranks && distance.isOfSketches() ? Recall.EXACT : recall)
                      : e;
                }));
  }
}
