package io.tensorberg.spark.expr;

import io.tensorberg.spark.catalyst.JavaExpression;
import io.tensorberg.spark.catalyst.Scala;
import io.tensorberg.spark.type.Formats;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeBlock;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** Gives each tensor within a value the format that a model type has in that place. */
public final class ConvertFormat extends JavaExpression {
  private static final long serialVersionUID = 1L;

  private final DataType model;
  private transient volatile @Nullable Types types;

  private record Types(DataType from, DataType to) {}

  /** The value need not be resolved yet. */
  public ConvertFormat(Expression value, DataType model) {
    super(List.of(value));
    this.model = model;
  }

  /** A resolved value in the formats of a model, which is the value itself if it has them. */
  public static Expression like(Expression value, DataType model) {
    if (!Formats.holdsSketched(value.dataType()) && !Formats.holdsSketched(model)) {
      return value;
    }
    ConvertFormat converted = new ConvertFormat(value, model);
    return converted.changesNothing() ? value : converted;
  }

  /** A resolved value with all its tensors in format 1. */
  public static Expression withoutSketches(Expression value) {
    return like(value, Formats.withoutSketches(value.dataType()));
  }

  public boolean changesNothing() {
    return types().from.equals(types().to);
  }

  private Types types() {
    Types known = types;
    if (known == null) {
      DataType from = child(0).dataType();
      known = new Types(from, Formats.like(from, model));
      types = known;
    }
    return known;
  }

  /** Generated code calls this. */
  public @Nullable Object convert(@Nullable Object value) {
    return Formats.convertValue(value, types().from, types().to);
  }

  @Override
  public @Nullable Object eval(InternalRow row) {
    return convert(child(0).eval(row));
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode result) {
    String self = context.addReferenceObj("format", this, ConvertFormat.class.getName());
    ExprCode value = child(0).genCode(context);
    String code =
        "%s\nboolean %s = %s;\n%4$s %5$s = %2$s ? null : (%4$s) %6$s.convert(%7$s);\n"
            .formatted(
                value.code(),
                result.isNull(),
                value.isNull(),
                CodeGenerator.javaType(dataType()),
                result.value(),
                self,
                value.value());
    return new ExprCode(
        new CodeBlock(Scala.seqOf(code), Scala.seqOf()), result.isNull(), result.value());
  }

  @Override
  public DataType dataType() {
    return types().to;
  }

  @Override
  public boolean nullable() {
    return child(0).nullable();
  }

  @Override
  public boolean foldable() {
    return child(0).foldable();
  }

  @Override
  public String prettyName() {
    return "convert_format";
  }

  /** The user has not written this, so it shows in no column's name and no error. */
  @Override
  public String sql() {
    return child(0).sql();
  }

  @Override
  protected List<Object> options() {
    return List.of(model);
  }

  @Override
  protected Expression with(List<Expression> value) {
    return new ConvertFormat(value.get(0), model);
  }
}
