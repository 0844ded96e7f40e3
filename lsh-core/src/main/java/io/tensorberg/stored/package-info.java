/**
 * The sketches that format 2 stores in each row. They are part of the stored format, as
 * docs/format.md defines it, and never change. It may depend on {@code tensor} and {@code kernel}.
 */
package io.tensorberg.stored;
