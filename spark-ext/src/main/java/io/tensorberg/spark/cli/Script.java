package io.tensorberg.spark.cli;

import io.tensorberg.spark.parser.Tokens;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * SQL text cut at its semicolons, except those in strings, comments and BEGIN ... END blocks.
 *
 * @param rest what follows the last semicolon, or the empty string if that is only whole comments
 */
public record Script(List<Statement> complete, Statement rest) {
  /** A statement, and the line of the script on which it starts. */
  public record Statement(String text, int line) {}

  public static Script of(String text) {
    Tokens tokens = new Tokens(text);
    int[] breaks =
        IntStream.range(0, text.length()).filter(at -> text.charAt(at) == '\n').toArray();
    IntUnaryOperator line = at -> Math.abs(Arrays.binarySearch(breaks, at) + 1) + 1;
    List<Statement> complete = new ArrayList<>();
    int first = 0;
    int depth = 0;
    // After a quote that never closes, the lexer reads the inside of a string as SQL.
    for (int t = 0; t < tokens.size() && !tokens.is(t, "'", "\"", "`"); t++) {
      if (tokens.is(first, "begin") && tokens.is(t, "begin", "case") && !tokens.is(t - 1, "end")) {
        depth++;
      } else if (depth > 0
          && tokens.is(t, "end")
          && !tokens.is(t + 1, "if", "while", "for", "loop", "repeat")) {
        depth--;
      } else if (depth == 0 && tokens.is(t, ";")) {
        if (t > first) {
          int start = tokens.start(first);
          complete.add(
              new Statement(text.substring(start, tokens.start(t)), line.applyAsInt(start)));
        }
        first = t + 1;
      }
    }
    int start = first < tokens.size() ? tokens.start(first) : text.length();
    if (first == tokens.size() && tokens.endsInComment()) {
      start = text.indexOf("/*", first == 0 ? 0 : tokens.end(first - 1));
    }
    return new Script(complete, new Statement(text.substring(start), line.applyAsInt(start)));
  }

  /** The statements, of which the last needs no semicolon. */
  public List<Statement> all() {
    return Stream.concat(complete.stream(), Stream.of(rest).filter(last -> !last.text.isEmpty()))
        .toList();
  }
}
