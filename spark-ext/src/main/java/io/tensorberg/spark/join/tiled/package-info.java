/**
 * The plan with no shuffle, whose tasks read bucket-aligned tiles of both sides in place. Depends
 * on {@code join.exec}, {@code join.screen} and {@code catalyst}.
 */
package io.tensorberg.spark.join.tiled;
