package io.tensorberg.spark.join.plan;

import io.tensorberg.plan.Piece;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.catalyst.Trees;
import io.tensorberg.spark.expr.TensorMeasure;
import io.tensorberg.spark.scan.iceberg.Layout;
import io.tensorberg.spark.scan.iceberg.Scans;
import io.tensorberg.spark.scan.iceberg.SketchedColumn;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.stored.SketchLayout;
import io.tensorberg.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.jspecify.annotations.Nullable;

/** Cuts the Iceberg scans of a join's side into the pieces that its tiles are made of. */
final class ScanPieces {
  private ScanPieces() {}

  /**
   * How a side's sketches are to be read.
   *
   * @param type a scan is screened if its column has the same sketches as this type
   * @param valuesOnly see {@link SketchedColumn}
   */
  record Screening(TensorType type, boolean valuesOnly) {}

  /** A plan with its scans cut, which know the extents of a vector column if those are wanted. */
  static LogicalPlan cut(
      LogicalPlan node, Expression vector, boolean withExtents, @Nullable Screening screening) {
    if (node instanceof Filter filter && filter.child() instanceof DataSourceV2ScanRelation scan) {
      return filter.withNewChildren(
          Scala.seqOf(
              cutScan(scan, Trees.conjuncts(filter.condition()), vector, withExtents, screening)));
    }
    return node instanceof DataSourceV2ScanRelation scan
        ? cutScan(scan, List.of(), vector, withExtents, screening)
        : node.mapChildren(child -> cut(child, below(node, child, vector), withExtents, screening));
  }

  private static LogicalPlan cutScan(
      DataSourceV2ScanRelation relation,
      List<Expression> conditions,
      Expression vector,
      boolean withExtents,
      @Nullable Screening screening) {
    Attribute column =
        Scala.<Attribute>stream(relation.output())
            .filter(vector::semanticEquals)
            .findFirst()
            .orElse(null);
    TensorType type =
        column == null
            ? null
            : TensorColumn.of(column.dataType()).map(TensorColumn::type).orElse(null);
    if (column == null || type == null) {
      return Scans.wrap(relation, new Layout.Pieces(null, 0, null));
    }
    SketchedColumn sketches =
        screening != null && SketchLayout.areSame(type, screening.type())
            ? SketchedColumn.of(column, type, conditions, screening.valuesOnly())
            : null;
    return Scans.wrap(
        relation, new Layout.Pieces(withExtents ? column.name() : null, type.dim(), sketches));
  }

  /** Whether a plan from {@link #cut} has a scan that is to be screened. */
  static boolean isScreened(LogicalPlan cut) {
    return cut.exists(Scans::isScreened);
  }

  /**
   * Whether nothing looks at the index fields of the sketched columns of a scan.
   *
   * @param needed those of its columns that are used whole above it
   */
  static boolean usesOnlyValues(LogicalPlan scan, Stream<Attribute> needed) {
    return needed.noneMatch(ScanPieces::isSketched)
        && !scan.exists(
            node ->
                !node.children().isEmpty()
                    && Scala.<Expression>stream(node.expressions())
                        .anyMatch(e -> readsIndex(e instanceof Alias alias ? alias.child() : e)));
  }

  private static boolean readsIndex(Expression e) {
    boolean ofValues = e instanceof TensorMeasure || e instanceof IsNotNull;
    return Scala.<Expression>stream(e.children())
        .anyMatch(
            child ->
                child instanceof Attribute ? isSketched(child) && !ofValues : readsIndex(child));
  }

  private static boolean isSketched(Expression e) {
    return TensorColumn.hasSketchField(e.dataType());
  }

  /** What a node's column is in one of its children. */
  private static Expression below(LogicalPlan node, LogicalPlan child, Expression column) {
    for (int i = 0; i < node.output().size(); i++) {
      if (node.output().apply(i).semanticEquals(column)) {
        return node instanceof Project project
                && project.projectList().apply(i) instanceof Alias alias
            ? alias.child()
            : node instanceof Union ? child.output().apply(i) : column;
      }
    }
    return column;
  }

  /** The pieces of a plan from {@link #cut}, if all its leaves are Iceberg's. */
  static Optional<List<Piece>> of(LogicalPlan cut) {
    List<Piece> pieces = new ArrayList<>();
    for (LogicalPlan leaf : Scala.<LogicalPlan>list(cut.collectLeaves())) {
      Optional<List<Piece>> own = Scans.pieces(leaf);
      if (own.isEmpty()) {
        return own;
      }
      pieces.addAll(own.get());
    }
    return Optional.of(pieces);
  }
}
