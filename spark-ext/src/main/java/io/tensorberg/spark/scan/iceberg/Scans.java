package io.tensorberg.spark.scan.iceberg;

import io.tensorberg.plan.Piece;
import io.tensorberg.spark.catalyst.IcebergRuntime;
import io.tensorberg.spark.catalyst.Settings;
import io.tensorberg.spark.catalyst.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import scala.Option;

/**
 * What planning needs to know of Iceberg's scans, and the way to wrap one. This is the way into the
 * package, and it also answers where Iceberg's jar is missing.
 */
public final class Scans {
  private Scans() {}

  public static boolean isIceberg(LogicalPlan plan) {
    return IcebergRuntime.isPresent()
        && plan instanceof DataSourceV2ScanRelation relation
        && relation.scan().getClass().getName().startsWith("org.apache.iceberg.");
  }

  /** Whether a leaf of a plan that has not been optimized is an Iceberg table. */
  public static boolean isIcebergTable(LogicalPlan leaf) {
    return IcebergRuntime.isPresent()
        && leaf instanceof DataSourceV2Relation relation
        && relation.table() instanceof SparkTable;
  }

  /** False on a version of Iceberg that does not let its scans be wrapped. */
  public static boolean supported() {
    return !IcebergRuntime.isPresent() || IcebergInternals.available();
  }

  /** The relation with a layout and the fast reader, or itself if it cannot have them. */
  public static DataSourceV2ScanRelation wrap(DataSourceV2ScanRelation relation, Layout layout) {
    if (supported() && IcebergInternals.get().readsDataFiles(relation.scan())) {
      return wrapped(relation, layout);
    }
    // This wrapper changes nothing but the description, so that EXPLAIN says why no file is
    // skipped.
    return !supported() && layout instanceof Layout.Near
        ? wrapped(relation, new Layout.Unsupported())
        : relation;
  }

  private static DataSourceV2ScanRelation wrapped(
      DataSourceV2ScanRelation relation, Layout layout) {
    boolean unchanged = layout instanceof Layout.Unchanged || layout instanceof Layout.Unsupported;
    TensorScan scan =
        new TensorScan(relation.scan(), layout, Settings.FAST_READER.get().orElse(true));
    LogicalPlan copy = Trees.copy(relation, relation.scan(), scan);
    for (Option<?> promise : List.of(relation.keyGroupedPartitioning(), relation.ordering())) {
      copy = unchanged || promise.isEmpty() ? copy : Trees.copy(copy, promise, Option.empty());
    }
    return (DataSourceV2ScanRelation) copy;
  }

  /** Whether a node is a wrapped relation whose sketches are read first. */
  public static boolean isScreened(LogicalPlan plan) {
    return plan instanceof DataSourceV2ScanRelation relation
        && IcebergRuntime.isPresent()
        && relation.scan() instanceof TensorScan scan
        && scan.fastReader()
        && scan.layout() instanceof Layout.Pieces layout
        && layout.sketches() != null;
  }

  /** The pieces of a wrapped relation, before any filter that is known only at run time. */
  public static Optional<List<Piece>> pieces(LogicalPlan plan) {
    return plan instanceof DataSourceV2ScanRelation relation
            && relation.scan() instanceof TensorScan scan
            && scan.layout() instanceof Layout.Pieces layout
        ? Optional.of(new ArrayList<>(layout.cut(scan.scan()).values()))
        : Optional.empty();
  }
}
