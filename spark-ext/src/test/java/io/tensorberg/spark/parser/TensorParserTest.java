package io.tensorberg.spark.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.execution.SparkSqlParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TensorParserTest {
  private static final TensorParser OURS = new TensorParser(new SparkSqlParser());

  private static void assertRefused(String statement, String... messages) {
    assertThatThrownBy(() -> OURS.parsePlan(statement))
        .isInstanceOf(ParseException.class)
        .hasMessageContainingAll(messages);
  }

  @Test
  void aBadTypeIsPlacedInTheUsersText() {
    assertRefused(
        "CREATE TABLE t (a string COMMENT '😀',\n  b tensor(dim=0)) USING iceberg",
        "between 1 and",
        "line 2, pos 4",
        "b tensor(dim=0)");
  }

  @Test
  void aSyntaxErrorAfterATypeIsPlacedInTheUsersText() {
    assertRefused(
        "CREATE TABLE t (b tensor(dim=3)) USING iceberg WHENCE",
        "line 1, pos 47",
        "b tensor(dim=3)");
  }

  @Test
  void aTypeWithoutParametersShowsItsColumn() {
    assertRefused("ALTER TABLE t ADD COLUMN c tensor", "needs a dim", "line 1, pos 27", "c tensor");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          CREATE TABLE t (b tensor(dim=3, hash_func=bpr))  | brp, minhash, simhash
          CREATE TABLE t (b tensor(dim=3, width=1))        | bucket_width, seed, storage
          CREATE TABLE t (b tensor(3))                     | must be name=value
          CREATE TABLE t (b array<tensor(dim=3)>)          | top-level
          SELECT 1 FROM q JOIN d NEAREST 1 BY DISTANCE x   | {EXACT
          """)
  void aRefusalSaysWhatIsAllowed(String statement, String message) {
    assertRefused(statement, message, statement);
  }

  @Test
  void damagedStatementsFailOnlyAsSyntaxErrorsInTheUsersText() {
    Random random = new Random(2);
    List<String> valid =
        List.of(
            "CREATE TABLE t ( a string COMMENT '😀' , \n b tensor ( dim = 3 , seed = 1 ) ) PARTITIONED BY ( bucket ( 3 , b ) ) USING iceberg",
            "SELECT CAST ( x AS tensor ( dim = 2 ) ) FROM q JOIN d \n EXACT NEAREST 3 BY DISTANCE f ( q.x , d.x ) LIMIT 1");
    for (int trial = 0; trial < 1500; trial++) {
      List<String> words = new ArrayList<>(List.of(valid.get(trial % 2).split(" ", -1)));
      for (int edits = 1 + random.nextInt(2); edits > 0; edits--) {
        int at = random.nextInt(words.size());
        switch (random.nextInt(3)) {
          case 0 -> words.remove(at);
          case 1 -> words.add(at, words.get(random.nextInt(words.size())));
          default -> words.subList(Math.max(2, at), words.size()).clear();
        }
        words.addAll(words.size() < 3 ? List.of("", "") : List.of());
      }
      String text = String.join(" ", words);
      try {
        assertThat(OURS.parsePlan(text)).isNotNull();
      } catch (ParseException e) {
        assertThat(e.command().get()).isEqualTo(text);
      }
    }
  }
}
