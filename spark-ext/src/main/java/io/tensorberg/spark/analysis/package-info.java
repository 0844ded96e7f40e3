/**
 * Rules that give tensors their meaning in a query: casts and equality, mixed formats, the metric
 * of each distance, and computing a distance only once. The subpackages hold the rules for writes,
 * recall and NEAREST. All depend on {@code expr}, {@code type} and {@code catalyst}, and none on
 * {@code join}.
 */
package io.tensorberg.spark.analysis;
