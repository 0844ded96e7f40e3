package io.tensorberg.spark.actions.dedup;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.collect_set;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.count_if;
import static org.apache.spark.sql.functions.explode;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.xxhash64;

import io.tensorberg.spark.actions.Columns;
import io.tensorberg.spark.actions.Comparison;
import io.tensorberg.spark.actions.dedup.incremental.SnapshotDiff;
import io.tensorberg.spark.type.TensorColumn;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;

/**
 * Brings an earlier run's decisions up to date with the changes to its input. A row whose vector
 * has changed counts as one row gone and another added.
 *
 * <p>Only added rows can make new pairs, so only they are joined with the table. Only a chain that
 * has lost a row can fall apart, and its remaining rows are joined with each other. Every other
 * chain is still connected. Of those, one that has no changed row and no new pair keeps its
 * decisions too.
 */
final class Update {
  private final Corpus corpus;
  private final Resumption.From start;
  private final Checkpoints checkpoints;

  /** The {@code id} of each row that differs, and whether its earlier version is {@code gone}. */
  private final Optional<Checkpoint> changes;

  private final Dataset<Row> addedRows;
  private final long added;
  private final long gone;

  /** Finds the changes. */
  Update(Corpus corpus, Resumption.From start, Checkpoints checkpoints) {
    this.start = start;
    SnapshotDiff diff = start.diff();
    this.corpus = corpus;
    this.checkpoints = checkpoints;
    Optional<Dataset<Row>> appended = diff.appended();
    if (appended.isPresent()) {
      changes = Optional.empty();
      addedRows = appended.get();
      added = addedRows.count();
      gone = 0;
      return;
    }
    Checkpoint found =
        checkpoints.save(
            diff.changes(
                corpus.id(),
                contentHash(corpus),
                start.sameRule() ? hash(corpus.score()) : lit(0L)));
    Row totals = found.rows().agg(count("file"), count_if(col("gone")), collect_set("file")).head();
    changes = Optional.of(found);
    added = totals.getLong(0);
    gone = totals.getLong(1);
    addedRows =
        corpus.among(
            diff.rowsIn(totals.getList(2)),
            found.sized(found.rows().where(col("file").isNotNull())));
  }

  /** A hash of all that decides which rows a row is near. */
  private static Column contentHash(Corpus corpus) {
    Comparison comparison = corpus.comparison();
    Column value =
        comparison.text() != null
            ? comparison.text().texts(corpus.table())
            : Columns.named(corpus.vector().name());
    Column key = comparison.by(corpus.table()).map(f -> Columns.named(f.name())).orElse(lit(0));
    if (comparison.text() == null && TensorColumn.isTensor(corpus.vector().dataType())) {
      // A row that has only gained a sketch or another bucket is the same row.
      return xxhash64(
          value.getField("type"),
          value.getField("size"),
          value.getField("indices"),
          value.getField("values"),
          hash(key));
    }
    return xxhash64(value, hash(key));
  }

  /** Spark's hash passes over NULLs, so the text tells {@code (1, NULL)} from {@code (NULL, 1)}. */
  private static Column hash(Column value) {
    return xxhash64(value, value.cast("string"));
  }

  long added() {
    return added;
  }

  long gone() {
    return gone;
  }

  /** Decides the rows that the changes may affect, or under a new rule those of all chains. */
  Members apply(KeepRule rule) {
    boolean sameRule = start.sameRule();
    Checkpoint earlier = checkpoints.save(start.members());
    if (sameRule && added == 0 && changes.map(Checkpoint::count).orElse(0L) == 0) {
      return Members.of(earlier);
    }
    Dataset<Row> stars =
        earlier.rows().where(col("id").notEqual(col("chain"))).select("id", "chain");
    Dataset<Row> links = stars.limit(0);
    if (added > 0) {
      links = links.union(linked(corpus.compared(addedRows), corpus.all()));
    }
    Dataset<Row> connected = stars;
    if (gone > 0) {
      Checkpoint found = changes.orElseThrow();
      Dataset<Row> goneIds = found.rows().where(col("gone")).select("id");
      Dataset<Row> broken = checkpoints.save(chainsOf(goneIds, found, stars)).sized();
      connected = outside(broken, stars);
      Checkpoint remaining =
          checkpoints.save(remaining(inside(broken, stars), found.sized(goneIds)));
      if (remaining.count() > 0) {
        Dataset<Row> rows = corpus.rowsOf(remaining.sized());
        links = links.union(linked(rows, rows));
      }
    }
    if (!sameRule) {
      return Members.connect(corpus, checkpoints.save(links.union(connected)), rule, checkpoints);
    }
    Dataset<Row> seeds = nodes(links).select("id");
    seeds = changes.isPresent() ? seeds.union(changes.get().rows().select("id")) : seeds;
    Checkpoint saved = checkpoints.save(seeds);
    Dataset<Row> touched = checkpoints.save(chainsOf(saved.rows(), saved, stars)).sized();
    Checkpoint graph = checkpoints.save(links.union(inside(touched, connected)));
    Dataset<Row> members = outside(touched, earlier.rows());
    if (graph.count() > 0) {
      members = members.unionByName(Members.connect(corpus, graph, rule, checkpoints).rows());
    }
    return Members.of(checkpoints.save(members));
  }

  private Dataset<Row> linked(Dataset<Row> left, Dataset<Row> right) {
    return checkpoints.save(corpus.links(left, right)).rows();
  }

  private static Dataset<Row> inside(Dataset<Row> chains, Dataset<Row> members) {
    return members.join(chains, col("chain").equalTo(col("listed")), "semi");
  }

  private static Dataset<Row> outside(Dataset<Row> chains, Dataset<Row> members) {
    return members.join(chains, col("chain").equalTo(col("listed")), "anti");
  }

  /** Both ends of each link, as {@code id}, beside its second end. */
  private static Dataset<Row> nodes(Dataset<Row> links) {
    return links.select(explode(array(col("id"), col("chain"))).as("id"), col("chain"));
  }

  /**
   * The earlier chains of some ids. The ids are among them, as any may be the least of its chain.
   */
  private static Dataset<Row> chainsOf(Dataset<Row> ids, Checkpoint source, Dataset<Row> stars) {
    return stars
        .join(source.sized(ids), new String[] {"id"}, "semi")
        .select("chain")
        .union(ids)
        .toDF("listed");
  }

  /** The rows that are left of the broken chains, but for those that are left alone. */
  private static Dataset<Row> remaining(Dataset<Row> brokenStars, Dataset<Row> goneIds) {
    return nodes(brokenStars)
        .join(goneIds, new String[] {"id"}, "anti")
        .repartition(col("chain"))
        .distinct()
        .withColumn("rows", count("id").over(Window.partitionBy("chain")))
        .where(col("rows").gt(1))
        .select("id");
  }
}
