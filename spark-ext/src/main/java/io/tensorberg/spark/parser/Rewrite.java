package io.tensorberg.spark.parser;

import io.tensorberg.spark.catalyst.IcebergRuntime;
import io.tensorberg.spark.expr.NearestMarker;
import io.tensorberg.spark.type.TensorColumn;
import io.tensorberg.spark.type.TypeChange;
import io.tensorberg.tensor.TensorType;
import java.util.regex.Pattern;

/** Replaces our syntax in a statement with Spark's. */
final class Rewrite {
  private static final Pattern NAME = Pattern.compile("(?s)[\\p{L}\\w]+|`.*`|\".*\"");

  private final String original;
  private final Tokens tokens;
  private final EditedText edited;

  private Rewrite(String original) {
    this.original = original;
    tokens = new Tokens(original);
    edited = new EditedText(original);
  }

  static EditedText of(String original) {
    return new Rewrite(original).run();
  }

  private EditedText run() {
    for (int t = 0; t < tokens.size(); t++) {
      if (tokens.start(t) < edited.editedUpTo()) {
        continue;
      }
      if (tokens.is(t, "tensor") && tokens.is(t + 1, "(") && isType(t)) {
        type(t);
      } else if (tokens.is(t, "nearest")) {
        nearest(t);
      } else if (tokens.is(t, "partitioned") && tokens.is(t + 1, "by") && tokens.is(t + 2, "(")) {
        providerFirst(t);
      }
    }
    return edited;
  }

  /** A type follows a column's name or AS. A table or function named tensor does not look so. */
  private boolean isType(int t) {
    if (tokens.is(t + 3, "=") && tokens.is(t - 1, "<", ":") && !tokens.is(t - 2, ":")) {
      throw edited.error(
          tokens.start(t), "A tensor must be a top-level column, not part of another type");
    }

    boolean afterName =
        NAME.matcher(tokens.text(t - 1)).matches()
            && (tokens.is(t - 1, "as") || tokens.is(t - 2, "(", ",", "column", "columns"));
    return tokens.is(t - 1, "::")
        || isNewType(t)
        || (afterName && !tokens.is(t - 1, "select", "with"));
  }

  /** Whether this is in ALTER COLUMN ... TYPE, and not the type of a new column called "type". */
  private boolean isNewType(int t) {
    boolean alters =
        tokens.is(0, "alter")
            || (tokens.is(0, "explain") && (tokens.is(1, "alter") || tokens.is(2, "alter")));
    return alters && tokens.is(t - 1, "type") && !tokens.is(t - 2, "(", ",", "column", "columns");
  }

  private void type(int t) {
    StringBuilder text = new StringBuilder("tensor");
    int last = t;
    while (!tokens.is(last, ")") && last + 1 < tokens.size()) {
      last++;
      boolean apart = tokens.start(last) > tokens.end(last - 1);
      text.append(apart ? " " : "").append(tokens.text(last));
    }
    // An alias with a list of columns, as in: FROM VALUES (1) AS tensor(a)
    if (tokens.is(t - 1, "as") && !(tokens.is(t + 3, "=") || tokens.text(t + 2).matches("\\d+"))) {
      return;
    }
    if (!IcebergRuntime.isPresent() && definesTable() && !tokens.is(t - 1, "as", "::")) {
      throw edited.error(tokens.start(t), IcebergRuntime.advice("A tensor column"));
    }
    if (isNewType(t)) {
      replace(t, last, TypeChange.sql(text.toString()));
      return;
    }
    try {
      replace(t, last, new TensorColumn(TensorType.parse(text.toString()), 1).struct().sql());
    } catch (IllegalArgumentException e) {
      throw edited.error(tokens.start(t), String.valueOf(e.getMessage()));
    }
  }

  /** Whether the statement creates, replaces or alters a table. */
  private boolean definesTable() {
    int kind = tokens.is(1, "or") ? 3 : tokens.is(1, "external") ? 2 : 1;
    return tokens.is(0, "create", "replace", "alter") && tokens.is(kind, "table");
  }

  private void nearest(int t) {
    int by = t + 1;
    while (by < t + 3 && !tokens.is(by, "by")) {
      by++;
    }
    boolean scored = tokens.is(by + 1, "distance", "similarity");
    boolean qualified = tokens.is(t - 1, "exact", "approx");
    if (!tokens.is(by, "by") || tokens.is(by - 1, "order", "group", "sort", "partitioned")) {
      return;
    }
    if (scored && qualified && tokens.start(t - 1) >= edited.editedUpTo()) {
      String k = by == t + 1 ? "1" : original.substring(tokens.start(t + 1), tokens.end(by - 1));
      boolean approximate = tokens.is(t - 1, "approx");
      boolean similarity = tokens.is(by + 1, "similarity");
      replace(
          t - 1,
          by + 1,
          "ON %s(%s, %s, %s) = ".formatted(NearestMarker.NAME, k, approximate, similarity));
    } else if (scored || qualified) {
      throw edited.error(
          tokens.start(t),
          "A NEAREST join reads: {EXACT | APPROX} NEAREST [k] BY {DISTANCE | SIMILARITY} score");
    }
  }

  /** Spark wants USING before PARTITIONED BY, and we take either order. */
  private void providerFirst(int t) {
    int using = t + 3;
    for (int depth = 1; depth > 0 && using < tokens.size(); using++) {
      depth += tokens.is(using, "(") ? 1 : tokens.is(using, ")") ? -1 : 0;
    }
    if (tokens.is(using, "using") && using + 1 < tokens.size()) {
      replace(t, t, "USING " + tokens.text(using + 1) + " " + tokens.text(t));
      replace(using, using + 1, "");
    }
  }

  private void replace(int first, int last, String replacement) {
    edited.replace(tokens.start(first), tokens.end(last), replacement);
  }
}
