package io.tensorberg.spark.join.exec;

import java.io.Serializable;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What EXPLAIN says of how a join will run, and once it has, of how it did. */
public final class JoinNotes implements Serializable {
  private static final long serialVersionUID = 1L;

  private final String plan;
  private final @Nullable String warning;
  private volatile @Nullable String screening;
  private volatile @Nullable String outcome;

  /** A warning is also logged, as the join starts. */
  public JoinNotes(String plan, @Nullable String warning) {
    this.plan = plan;
    this.warning = warning;
  }

  Optional<String> warning() {
    return Optional.ofNullable(warning);
  }

  public void screened(String text) {
    screening = text;
  }

  public void ranAs(String text) {
    outcome = text;
  }

  @Override
  public String toString() {
    return Stream.of(plan, warning, screening, outcome)
        .filter(Objects::nonNull)
        .collect(Collectors.joining(", "));
  }
}
