package io.tensorberg.spark.catalyst;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/** Conversions between Java's values and Scala's. */
public final class Scala {
  private Scala() {}

  public static <T> List<T> list(scala.collection.Seq<? extends T> items) {
    return Collections.unmodifiableList(CollectionConverters.asJava(items));
  }

  public static <T> Stream<T> stream(scala.collection.Seq<? extends T> items) {
    return Scala.<T>list(items).stream();
  }

  public static <T> Seq<T> seq(Collection<? extends T> items) {
    return CollectionConverters.asScala(new ArrayList<T>(items)).toVector();
  }

  public static <T> Seq<T> seq(Stream<? extends T> items) {
    return seq(items.toList());
  }

  @SafeVarargs
  public static <T> Seq<T> seqOf(T... items) {
    List<T> list = new ArrayList<>();
    for (T item : items) {
      list.add(item);
    }
    return seq(list);
  }

  public static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> entries) {
    return scala.collection.immutable.Map$.MODULE$.from(CollectionConverters.asScala(entries));
  }

  public static <T> Optional<T> optional(Option<T> option) {
    return scala.jdk.javaapi.OptionConverters.toJava(option);
  }

  public static <T> ClassTag<T> tag(Class<?> type) {
    return ClassTag.apply(type);
  }

  /** A function as the partial one that Catalyst's transforms take. */
  public static <T> scala.PartialFunction<T, T> total(UnaryOperator<T> function) {
    return scala.PartialFunction$.MODULE$.fromFunction(function::apply);
  }
}
