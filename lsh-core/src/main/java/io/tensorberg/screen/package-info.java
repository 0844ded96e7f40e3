/**
 * Rules rows out by their stored sketches alone. A {@link io.tensorberg.screen.SketchBound} gives a
 * distance that a row is very likely not nearer than, and the screens apply it to many rows. It may
 * depend on {@code stored}, {@code prune}, {@code cost} and {@code tensor}.
 */
package io.tensorberg.screen;
