package io.tensorberg.spark.parser;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.parser.UpperCaseCharStream;

/** A text as Spark's own lexer splits it, so that strings and comments are never taken for SQL. */
public final class Tokens {
  private final String text;
  private final List<Token> tokens = new ArrayList<>();
  private final int[] offsets;
  private final boolean endsInComment;

  public Tokens(String text) {
    this.text = text;
    SqlBaseLexer lexer = new SqlBaseLexer(new UpperCaseCharStream(CharStreams.fromString(text)));
    lexer.removeErrorListeners();
    for (Token token : lexer.getAllTokens()) {
      if (token.getChannel() == Token.DEFAULT_CHANNEL) {
        tokens.add(token);
      }
    }
    endsInComment = lexer.has_unclosed_bracketed_comment;
    // The lexer counts code points, and strings count chars.
    offsets = new int[text.codePointCount(0, text.length()) + 1];
    for (int i = 1; i < offsets.length; i++) {
      offsets[i] = text.offsetByCodePoints(offsets[i - 1], 1);
    }
  }

  /** Whether a comment is opened and never closed. */
  public boolean endsInComment() {
    return endsInComment;
  }

  public int size() {
    return tokens.size();
  }

  /** Where a token starts in the text. */
  public int start(int token) {
    return offsets[tokens.get(token).getStartIndex()];
  }

  public int end(int token) {
    return offsets[tokens.get(token).getStopIndex() + 1];
  }

  /** A token's text, which is empty before the first and after the last. */
  public String text(int token) {
    return token < 0 || token >= size() ? "" : text.substring(start(token), end(token));
  }

  /** Whether a token is one of some words, in any letter case. */
  public boolean is(int token, String... words) {
    return Arrays.stream(words).anyMatch(text(token)::equalsIgnoreCase);
  }
}
