package io.tensorberg.spark;

import io.tensorberg.spark.analysis.DistanceOnce;
import io.tensorberg.spark.analysis.FormatCoercion;
import io.tensorberg.spark.analysis.MetricBinding;
import io.tensorberg.spark.analysis.TensorOperators;
import io.tensorberg.spark.analysis.nearest.ComputedColumns;
import io.tensorberg.spark.analysis.nearest.FilterQueries;
import io.tensorberg.spark.analysis.nearest.NearestByWindow;
import io.tensorberg.spark.analysis.nearest.ResolveNearest;
import io.tensorberg.spark.analysis.recall.Hints;
import io.tensorberg.spark.analysis.recall.RecallScope;
import io.tensorberg.spark.analysis.recall.RowChanges;
import io.tensorberg.spark.analysis.write.IndexWrites;
import io.tensorberg.spark.analysis.write.WriteCoercion;
import io.tensorberg.spark.catalyst.IcebergRuntime;
import io.tensorberg.spark.catalyst.Settings;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.ddl.BucketFields;
import io.tensorberg.spark.ddl.DdlStrategy;
import io.tensorberg.spark.ddl.SketchBits;
import io.tensorberg.spark.expr.SqlFunctions;
import io.tensorberg.spark.join.plan.JoinStrategy;
import io.tensorberg.spark.join.plan.SearchStrategy;
import io.tensorberg.spark.parser.TensorParser;
import io.tensorberg.spark.procedures.SessionProcedures;
import io.tensorberg.spark.scan.iceberg.ScanStrategy;
import io.tensorberg.spark.shim.AnalysisHooks;
import java.util.List;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/** Everything that is added to a session. It is loaded only once the platform has been checked. */
final class Injections {
  private Injections() {}

  static void into(SparkSessionExtensions extensions) {
    Settings.register();
    extensions.injectParser(
        (spark, delegate) -> new TensorParser(delegate, new SessionProcedures(spark)));
    SqlFunctions.inject(extensions);

    VectorSyntax.inject(extensions);
    Rule<LogicalPlan> rowChanges = Trees.rule("RowChanges", RowChanges::apply);
    Rule<LogicalPlan> indexWrites = Trees.rule("IndexWrites", IndexWrites::apply);
    AnalysisHooks.inject(
        extensions,
        Trees.rule("Hold", plan -> WriteCoercion.hold(FormatCoercion.hold(plan))),
        List.of(rowChanges, indexWrites));

    extensions.injectResolutionRule(spark -> Trees.rule("TensorOperators", TensorOperators::apply));
    extensions.injectResolutionRule(spark -> Trees.rule("CoerceFormats", FormatCoercion::apply));
    extensions.injectResolutionRule(spark -> Trees.rule("RecallHints", Hints::apply));
    if (IcebergRuntime.isPresent()) {
      extensions.injectResolutionRule(
          spark -> Trees.rule("BucketFields", new BucketFields(spark)::apply));
      extensions.injectResolutionRule(spark -> Trees.rule("SketchBits", SketchBits::apply));
    }
    // Last, as another of these may resolve a write's query, and Spark's own rules come next.
    extensions.injectResolutionRule(spark -> Trees.rule("CoerceWrites", WriteCoercion::apply));

    extensions.injectPostHocResolutionRule(
        spark -> Trees.rule("BindMetrics", MetricBinding::apply));
    extensions.injectPostHocResolutionRule(spark -> Trees.rule("RecallScope", RecallScope::guard));
    extensions.injectPostHocResolutionRule(spark -> rowChanges);
    extensions.injectPostHocResolutionRule(spark -> Trees.rule("Nearest", ResolveNearest::apply));
    extensions.injectPostHocResolutionRule(spark -> Trees.rule("BindRecall", RecallScope::bind));
    extensions.injectPostHocResolutionRule(spark -> indexWrites);

    extensions.injectOptimizerRule(spark -> Trees.rule("DistanceOnce", DistanceOnce::apply));

    extensions.injectOptimizerRule(spark -> Trees.rule("FilterQueries", FilterQueries::apply));
    extensions.injectOptimizerRule(spark -> Trees.rule("ReuseScore", ComputedColumns::reuseScore));
    extensions.injectPreCBORule(spark -> Trees.rule("NearestByWindow", NearestByWindow::apply));
    extensions.injectPlannerStrategy(JoinStrategy::new);
    if (IcebergRuntime.isPresent()) {
      extensions.injectPlannerStrategy(DdlStrategy::new);
      extensions.injectPlannerStrategy(SearchStrategy::new);
      extensions.injectPlannerStrategy(spark -> new ScanStrategy());
    }
  }
}
