package io.tensorberg.spark.join;

import io.tensorberg.join.Block;
import io.tensorberg.join.BlockJoin;
import io.tensorberg.join.Links;
import io.tensorberg.join.Sink;
import io.tensorberg.join.Sweep;
import java.io.Serializable;
import org.apache.spark.TaskContext;

/** All that a task needs to know, apart from its tiles. */
record JoinWork(
    JoinSpec spec,
    BlockJoin join,
    double radius,
    long memory,
    SideRows left,
    SideRows right,
    Output output,
    JoinMetrics metrics)
    implements Serializable {
  Sweep sweep(Loaded leftRows, Loaded rightRows, Sink sink) {
    sink.pollWith(TaskContext.get()::killTaskIfInterrupted);
    Block a = sink instanceof Links links ? links.leftBlock() : leftRows.block();
    Block b = sink instanceof Links links ? links.rightBlock() : rightRows.block();
    return left.isKeyed()
        ? join.sweepSameKey(a, leftRows.keys(), b, rightRows.keys(), sink)
        : join.sweep(a, b, sink);
  }
}
