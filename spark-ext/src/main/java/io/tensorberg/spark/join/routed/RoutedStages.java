package io.tensorberg.spark.join.routed;

import io.tensorberg.plan.Side;
import io.tensorberg.route.Meetings;
import io.tensorberg.spark.join.exec.BlockPairs;
import io.tensorberg.spark.join.exec.JoinTasks;
import io.tensorberg.spark.join.exec.JoinWork;
import io.tensorberg.spark.join.exec.PageShuffle;
import io.tensorberg.spark.join.exec.RowBlock;
import io.tensorberg.spark.join.exec.Shared;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * The stages of a routed join, as RDDs.
 *
 * <ol>
 *   <li>Describe: each row's short descriptions go to the meetings on its routes.
 *   <li>Screen: each meeting pairs its descriptions, and asks for the rows that have a partner.
 *   <li>Fetch: each piece is read again, and sends those rows, whole, to the meetings that asked.
 *   <li>Verify: each meeting joins its rows exactly, and outputs the pairs that belong to it.
 * </ol>
 *
 * <p>No list of pairs is ever exchanged, so the shuffle does not grow with the output. A search has
 * no radius to screen by, and sends its rows whole at once.
 */
final class RoutedStages implements JoinTasks {
  /** A side this many times the other is worth one more pass over the smaller. */
  private static final int LOPSIDED = 8;

  private final JoinWork work;
  private final RouterChoice.Chosen chosen;
  private final List<SideScan> scans;
  private final Shared<Routing> routing;

  /** In a self-join there is only the left side's scan. */
  RoutedStages(JoinWork work, RouterChoice.Chosen chosen, List<SideScan> scans) {
    // The router has taken all the risk that the recall allows.
    this.work = work.afterRisk(1);
    this.chosen = chosen;
    this.scans = scans;
    routing = new Shared<>(context(), chosen.routing());
  }

  private SparkContext context() {
    return scans.get(0).rows().context();
  }

  @Override
  public int count() {
    return chosen.routing().joinTasks();
  }

  @Override
  public <T> RDD<T> run(Body<T> body) {
    JoinWork task = work;
    Shared<Routing> shared = routing;
    return PageShuffle.of(
            work.spec().isSearch() ? sendAll() : fetch(screen(describe())),
            count(),
            work.spec().isSearch())
        .mapPartitions(
            pages ->
                body.run(task, new BlockPairs(task, new MeetingRows(task, shared.get(), pages))))
        .rdd();
  }

  private RDD<Tuple2<Integer, byte[]>> union(
      Function<SideScan, JavaRDD<Tuple2<Integer, byte[]>>> stage) {
    return scans.stream().map(stage).reduce(JavaRDD::union).orElseThrow().rdd();
  }

  private RDD<Tuple2<Integer, byte[]>> sendAll() {
    JoinWork task = work;
    Shared<Routing> shared = routing;
    return union(
        scan -> {
          Side side = scan.side();
          return scan.map(
              (piece, batches) -> new SearchRows(task, shared.get(), side, batches).pages());
        });
  }

  private JavaRDD<byte[]> describe() {
    JoinWork task = work;
    Shared<Routing> shared = routing;
    RDD<Tuple2<Integer, byte[]>> pages =
        union(
            scan -> {
              Side side = scan.side();
              Shared<MeetingFilter> filter = filterFor(side);
              return scan.map(
                  (piece, batches) ->
                      describe(
                          task, shared.get(), side, batches, filter == null ? null : filter.get()));
            });
    // Sign bits can differ between kinds of CPU, and two attempts' bits must not be mixed.
    return PageShuffle.of(pages, chosen.routing().screenTasks(), true);
  }

  private static Iterator<Tuple2<Integer, byte[]>> describe(
      JoinWork work,
      Routing routing,
      Side side,
      Iterator<RowBlock> batches,
      @Nullable MeetingFilter filter) {
    PageWriter pages = new PageWriter(routing.screenTasks(), work.memory());
    DescriptionRecord layout = DescriptionRecord.toScreen(routing.thresholdRouter().words());
    return pages.pages(
        batches,
        batch ->
            routing.seat(
                work,
                side,
                batch,
                (i, seat, description) -> {
                  if (filter == null || filter.mayHave(seat)) {
                    pages.share(layout.highPart(batch.place(i)));
                    int task = Meetings.task(Seats.meeting(seat), routing.screenTasks());
                    layout.write(pages, task, seat, batch.place(i), description, 0);
                    work.metrics().descriptions().add(1L);
                  }
                }));
  }

  /** The meetings that the other side attends, if that is far the smaller. */
  private @Nullable Shared<MeetingFilter> filterFor(Side side) {
    double own = side.of(chosen.leftRows(), chosen.rightRows());
    double other = side.of(chosen.rightRows(), chosen.leftRows());
    double records = chosen.records() * other / (own + other);
    SideScan smaller = scans.get(side.of(scans.size() - 1, 0));
    if (own < LOPSIDED * other || !MeetingFilter.suits(records)) {
      return null;
    }
    JoinWork task = work;
    Shared<Routing> shared = routing;
    MeetingFilter filter =
        smaller.fold(
            piece -> true,
            () -> new MeetingFilter(records),
            (bits, batch) ->
                shared
                    .get()
                    .seat(task, side.other(), batch, (i, seat, description) -> bits.add(seat)),
            MeetingFilter::merge);
    return new Shared<>(context(), filter);
  }

  private JavaRDD<byte[]> screen(JavaRDD<byte[]> descriptions) {
    JoinWork task = work;
    Shared<Routing> shared = routing;
    int leftPieces = scans.get(0).rows().getNumPartitions();
    int pieces = scans.stream().mapToInt(scan -> scan.rows().getNumPartitions()).sum();
    return PageShuffle.of(
        descriptions
            .mapPartitions(
                pages -> new ScreenTask(task, shared.get(), leftPieces, pieces, pages).requests())
            .rdd(),
        pieces,
        false);
  }

  private RDD<Tuple2<Integer, byte[]>> fetch(JavaRDD<byte[]> requests) {
    JoinWork task = work;
    Shared<Routing> shared = routing;
    return union(
        scan -> {
          Side side = scan.side();
          int first = side.of(0, scans.get(0).rows().getNumPartitions());
          // Beside each piece's rows stands its number, which a union of the sides would hide.
          return scan.rows()
              .toJavaRDD()
              .<Tuple2<Integer, Iterator<InternalRow>>>mapPartitionsWithIndex(
                  (piece, rows) -> List.of(new Tuple2<>(piece, rows)).iterator(), false)
              .zipPartitions(
                  PageShuffle.range(requests, first, scan.rows().getNumPartitions()),
                  (numbered, asked) -> {
                    Tuple2<Integer, Iterator<InternalRow>> piece = numbered.next();
                    return new FetchTask(task, shared.get(), side, piece._1(), piece._2())
                        .send(asked);
                  });
        });
  }
}
