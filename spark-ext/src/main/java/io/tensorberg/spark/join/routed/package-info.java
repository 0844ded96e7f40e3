/**
 * The plan whose cost grows with the rows: it exchanges a few short descriptions of each row, and
 * fetches whole rows only where those have a partner. {@link
 * io.tensorberg.spark.join.routed.RoutedStages} has the stages. Depends on {@code join.exec} and
 * {@code join.screen}, on {@code join.tiled} for the joins that it has no method for, and on {@code
 * catalyst}.
 */
package io.tensorberg.spark.join.routed;
