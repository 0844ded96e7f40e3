/**
 * Reads a table's stored sketches before its rows, below recall 1. A first job gives the driver a
 * selection of the rows that may match, and the join or the search then runs on those alone.
 * Depends on {@code join.exec}, {@code scan}, {@code expr}, {@code type} and {@code catalyst}.
 */
package io.tensorberg.spark.join.screen;
