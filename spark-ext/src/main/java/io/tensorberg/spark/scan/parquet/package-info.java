/**
 * Reads Parquet files below Iceberg's own reader. Lists of 32-bit numbers are decoded a page at a
 * time, and all other columns by Iceberg. A {@link io.tensorberg.spark.scan.parquet.RowGroupRead}
 * fetches just the pages that hold some rows.
 *
 * <p>It knows nothing of tables, plans or tensors. Within Tensorberg it may depend only on {@code
 * catalyst}.
 */
package io.tensorberg.spark.scan.parquet;
