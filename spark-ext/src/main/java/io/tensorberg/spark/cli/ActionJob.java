package io.tensorberg.spark.cli;

import io.tensorberg.spark.actions.Action;
import io.tensorberg.spark.actions.ActionOption;
import io.tensorberg.spark.actions.Setter;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.TypeConversionException;

/** A job that runs one action, and has a flag for each of that action's options. */
abstract class ActionJob<A extends Action<A, R>, R> extends Job {
  private final Class<A> type;
  private final Function<SparkSession, A> create;
  private final List<List<ActionOption>> required = new ArrayList<>();
  private final Map<ActionOption, OptionSpec> flags = new EnumMap<>(ActionOption.class);

  ActionJob(Class<A> type, Function<SparkSession, A> create) {
    this.type = type;
    this.create = create;
  }

  /** Prints the result, and returns the exit status. */
  abstract int report(R result);

  final void addFlagsTo(CommandSpec command) {
    for (Setter setter : Setter.of(type)) {
      ActionOption option = setter.option();
      OptionSpec.Builder flag =
          OptionSpec.builder(Options.flag(option))
              .description(option.description())
              .required(required.contains(List.of(option)))
              .type(setter.type());
      if (setter.type() != Boolean.class) {
        flag.arity("1").paramLabel(option.label()).converters(text -> convert(setter, text));
      }
      flags.put(option, flag.build());
      command.addOption(flags.get(option));
    }
  }

  private static Object convert(Setter setter, String text) {
    try {
      return setter.convert(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }

  /** The value of an option's flag, if it was given. */
  final Optional<Object> given(ActionOption option) {
    return Optional.ofNullable(flags.get(option)).map(OptionSpec::getValue);
  }

  /** Declares, in a constructor, that a command line needs at least one of some flags. */
  final void require(ActionOption... anyOf) {
    required.add(List.of(anyOf));
  }

  @Override
  void prepare() {
    for (List<ActionOption> anyOf : required) {
      if (anyOf.stream().allMatch(option -> given(option).isEmpty())) {
        throw usageError(
            anyOf.stream()
                .map(Options::flag)
                .collect(Collectors.joining(" or ", "Missing required option: ", "")));
      }
    }
  }

  /** Whether the job reads or writes a table. Files alone need no lake. */
  @Override
  final boolean needsLake(boolean exists) {
    Stream<ActionOption> tables = Stream.of(ActionOption.TABLE, ActionOption.OUTPUT);
    return tables.anyMatch(option -> given(option).isPresent())
        || (exists && given(ActionOption.AGAINST).isPresent());
  }

  @Override
  final int run(SparkSession spark) {
    A action = create.apply(spark).onProgress(this::progress);
    for (Setter setter : Setter.of(type)) {
      given(setter.option()).ifPresent(value -> setter.applyTo(action, value));
    }
    return report(action.execute());
  }
}
