package io.tensorberg.spark.join;

import io.tensorberg.join.BlockJoin;
import io.tensorberg.join.Sink;
import io.tensorberg.join.Sweep;
import java.io.Serializable;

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
    return left.isKeyed()
        ? join.sweepSameKey(
            leftRows.block(), leftRows.keys(), rightRows.block(), rightRows.keys(), sink)
        : join.sweep(leftRows.block(), rightRows.block(), sink);
  }
}
