package io.tensorberg.spark.join;

import io.tensorberg.spark.catalyst.Scala;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.SpecificInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.types.DataTypes;

/** How a pair becomes an output row. */
final class Output implements Serializable {
  private static final long serialVersionUID = 1L;

  private final List<Attribute> input = new ArrayList<>();
  private final Expression condition;
  private final List<Attribute> columns;
  private final int leftWidth;
  private final int rightWidth;

  Output(
      JoinSpec spec,
      SideRows left,
      SideRows right,
      Attribute distance,
      Expression condition,
      List<Attribute> columns) {
    Stream.concat(left.kept.stream(), right.kept.stream())
        .forEach(column -> input.add(column.withNullability(true)));
    input.add(distance);
    if (spec.type() instanceof ExistenceJoin join) {
      input.add(join.exists());
    }
    this.condition = condition;
    this.columns = List.copyOf(columns);
    leftWidth = left.kept.size();
    rightWidth = right.kept.size();
  }

  int width() {
    return columns.size();
  }

  /** Builds rows in one reused buffer. It belongs to one task. */
  final class Builder {
    private final BasePredicate test =
        org.apache.spark.sql.catalyst.expressions.Predicate.create(condition, Scala.seq(input));
    private final UnsafeProjection projection =
        UnsafeProjection.create(Scala.seq(columns), Scala.seq(input));
    private final InternalRow extras =
        new SpecificInternalRow(Scala.seqOf(DataTypes.DoubleType, DataTypes.BooleanType));
    private final InternalRow noLeft = new GenericInternalRow(leftWidth);
    private final InternalRow noRight = new GenericInternalRow(rightWidth);
    private final JoinedRow tail = new JoinedRow();
    private final JoinedRow joined = new JoinedRow();

    Builder() {
      test.initialize(TaskContext.getPartitionId());
    }

    /** Takes up a pair, and tells whether it meets the join's condition. */
    boolean accepts(InternalRow left, InternalRow right, double distance) {
      extras.setDouble(0, distance);
      return test.eval(joined.apply(left, tail.apply(right, extras)));
    }

    /** The row of the last pair that was taken up. */
    UnsafeRow pair() {
      return projection.apply(joined);
    }

    UnsafeRow leftAlone(InternalRow left, boolean matched) {
      extras.setNullAt(0);
      extras.setBoolean(1, matched);
      return projection.apply(joined.apply(left, tail.apply(noRight, extras)));
    }

    UnsafeRow rightAlone(InternalRow right) {
      extras.setNullAt(0);
      return projection.apply(joined.apply(noLeft, tail.apply(right, extras)));
    }
  }
}
