package io.tensorberg.spark.join;

import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning;
import org.apache.spark.sql.execution.PlanLater;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.exchange.REPARTITION_BY_COL$;
import org.apache.spark.sql.execution.exchange.REPARTITION_BY_NUM$;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.exchange.ShuffleOrigin;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.VariantType;
import scala.Option;

/** Makes a side that is not a scan fit to be read several times. */
final class Exchanged {
  private Exchanged() {}

  /**
   * A side behind an exchange, in an order that its rows alone decide.
   *
   * @param byKeys whether equal keys must meet, in exactly the configured number of partitions
   */
  static SparkPlan of(JoinSide side, boolean byKeys) {
    LogicalPlan plan = side.plan;
    List<Expression> columns = new ArrayList<>();
    Scala.<Attribute>stream(plan.output()).map(Exchanged::hashable).forEach(columns::add);
    // A hash skips NULLs, and would not tell (NULL, 1) from (1, NULL).
    Scala.<Attribute>stream(plan.output()).map(IsNull::new).forEach(columns::add);
    Expression rowHash = new XxHash64(Scala.seq(columns), 1L);
    // Spark would drop an exchange on the bare keys above a join on them, and might then
    // replan that join into one with other partitions.
    Expression spread = byKeys ? new XxHash64(Scala.seq(side.keys), 2L) : rowHash;
    HashPartitioning partitioning =
        new HashPartitioning(Scala.seqOf(spread), SQLConf.get().numShufflePartitions());
    SparkPlan source = new PlanLater(plan);
    // Adaptive execution plans again around an exchange that has run.
    boolean done =
        plan instanceof LogicalQueryStage stage
            && stage.physicalPlan() instanceof ShuffleQueryStageExec shuffle
            && (!byKeys
                || (shuffle.shuffle().shuffleOrigin().equals(REPARTITION_BY_NUM$.MODULE$)
                    && shuffle.outputPartitioning() instanceof HashPartitioning actual
                    && actual.semanticEquals(partitioning)));
    if (!done) {
      ShuffleOrigin origin = byKeys ? REPARTITION_BY_NUM$.MODULE$ : REPARTITION_BY_COL$.MODULE$;
      source = new ShuffleExchangeExec(partitioning, source, origin, Option.empty());
      source.setLogicalLink(plan);
    }
    return new SortExec(Scala.seqOf(Trees.ascending(rowHash)), false, source, 0);
  }

  private static Expression hashable(Attribute column) {
    return column.dataType().existsRecursively(VariantType.class::isInstance)
        ? new Cast(column, DataTypes.StringType, Option.apply("UTC"))
        : column;
  }
}
