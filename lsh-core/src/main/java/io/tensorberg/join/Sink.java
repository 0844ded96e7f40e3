package io.tensorberg.join;

/** Says how far each left row looks, and receives the pairs within that distance. */
public abstract class Sink {
  long candidates;

  Runnable poll = () -> {};

  Sink() {}

  /** Has some code run often while a sweep is being set up. It can throw, to stop that. */
  public void pollWith(Runnable check) {
    poll = check;
  }

  /** The pairs that no bound could rule out, and whose vectors were compared in full. */
  public long candidates() {
    return candidates;
  }

  /** The largest distance wanted for a left row. It never grows, and if negative wants nothing. */
  abstract double radius(int left);

  /** How many neighbours a left row keeps, or 0 if it keeps all within its radius. */
  abstract int neighbours();

  /** Whether a pair is still worth comparing. */
  boolean wants(int left, int right) {
    return true;
  }

  abstract void add(int left, int right, double distance);

  /** Adds a pair if it is near enough. */
  final void offer(int left, int right, double distance) {
    if (distance <= radius(left)) {
      add(left, right, distance);
    }
  }
}
