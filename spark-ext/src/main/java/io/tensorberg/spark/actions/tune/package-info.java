/**
 * Shows from samples what each threshold would find, and for one threshold estimates the self-join
 * and recommends hash parameters and a bucket count. It also says whether sketches pay.
 *
 * <p>It may depend on {@code actions}, {@code actions.report} and whatever those may, but on no
 * other action.
 */
package io.tensorberg.spark.actions.tune;
