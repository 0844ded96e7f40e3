package io.tensorberg.spark.join.routed;

import io.tensorberg.join.collect.Goal;
import io.tensorberg.plan.Side;
import io.tensorberg.route.Router;
import io.tensorberg.route.Sample;
import io.tensorberg.route.cell.CellCalibration;
import io.tensorberg.route.cell.CellPlan;
import io.tensorberg.route.cell.CellRouter;
import io.tensorberg.route.cell.CellTally;
import io.tensorberg.route.cell.SearchProblem;
import io.tensorberg.spark.join.exec.JoinWork;
import io.tensorberg.spark.join.exec.Reservation;
import io.tensorberg.spark.join.exec.RowBlock;
import io.tensorberg.spark.join.exec.Shared;
import io.tensorberg.tensor.Tensor;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.TaskContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fits the router of an approximate search: cells from the samples, and one pass to calibrate. */
final class CellFitting {
  private static final Logger LOG = LoggerFactory.getLogger(CellFitting.class);

  /** A calibrated router, and the nanoseconds that the search is expected to take with it. */
  record Fitted(Router router, double nanos) {}

  private CellFitting() {}

  /**
   * The router, unless cells do not suit the search or tiles are expected to be cheaper.
   *
   * @param scan a pass over the data
   * @param tiledReads the nanoseconds that tiles would spend on reading. If it is infinite, the
   *     cost does not matter
   */
  static Optional<Fitted> fit(SideScan scan, Sample queries, Sample data, double tiledReads) {
    JoinWork work = scan.work();
    // With keys, the rows that a query meets in a cell would not be those that were counted.
    if (work.isKeyed()) {
      return Optional.empty();
    }
    int k = ((Goal.TopK) work.spec().goal()).k();
    CellPlan plan =
        CellPlan.of(
                new SearchProblem(
                    work.spec().score(), k, work.recall(), queries, data, work.memory()))
            .orElse(null);
    if (plan == null || !pays(plan.cells() + " cells", plan.forecast(), tiledReads)) {
      return Optional.empty();
    }
    CellCalibration calibration = plan.fit();
    CellRouter router = calibration.router(tally(scan, calibration, data.rows()[0].dim()));
    CellPlan.Forecast forecast = plan.forecast(router);
    return pays(router.summary(), forecast, tiledReads)
        ? Optional.of(new Fitted(router, forecast.routed()))
        : Optional.empty();
  }

  private static boolean pays(String cells, CellPlan.Forecast forecast, double tiledReads) {
    LOG.info(
        "{}: {} s, against {} s to read tiles and {} s to search them",
        cells,
        forecast.routed() / 1e9,
        tiledReads / 1e9,
        forecast.tiledPairs() / 1e9);
    return forecast.beatsTiles(tiledReads);
  }

  /** Each piece is tallied by a task of its own, and the tallies travel as bytes. */
  private static CellTally tally(SideScan scan, CellCalibration calibration, int dim) {
    JoinWork work = scan.work();
    Shared<CellCalibration> shared = new Shared<>(scan.rows().context(), calibration);
    byte[] tally =
        scan.map(
                (piece, batches) ->
                    List.of(SerializationUtils.serialize(tally(work, shared.get(), batches, dim)))
                        .iterator())
            .treeReduce(
                (a, b) ->
                    SerializationUtils.serialize(
                        Shared.<CellTally>decode(a).merge(Shared.decode(b))));
    return Shared.decode(tally);
  }

  private static CellTally tally(
      JoinWork work, CellCalibration calibration, Iterator<RowBlock> batches, int dim) {
    TaskContext task = TaskContext.get();
    new Reservation(task, work.spec(), 1).covers(calibration.footprint());
    Iterator<Tensor[]> vectors =
        IteratorUtils.transformedIterator(batches, batch -> vectors(work, batch, dim));
    return calibration.tally(vectors, task::killTaskIfInterrupted);
  }

  private static Tensor[] vectors(JoinWork work, RowBlock batch, int dim) {
    Tensor[] vectors = new Tensor[batch.size()];
    for (int i = 0; i < vectors.length; i++) {
      vectors[i] = batch.vector(i);
      work.checkDim(Side.RIGHT, vectors[i], dim);
    }
    return vectors;
  }
}
