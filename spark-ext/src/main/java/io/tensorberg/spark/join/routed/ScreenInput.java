package io.tensorberg.spark.join.routed;

import io.tensorberg.spark.join.exec.JoinWork;
import io.tensorberg.spark.join.exec.Reservation;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.function.LongPredicate;
import org.apache.spark.TaskContext;
import org.apache.spark.unsafe.Platform;

/**
 * Sorts a task's descriptions by their seats, each as its row's place and then its words. If all
 * fit in memory, those that have no one to meet are dropped first.
 */
final class ScreenInput {
  private final JoinWork work;
  private final DescriptionRecord layout;
  private final int length;
  private final RecordSorter sorter = new RecordSorter(null);
  private final long[] entry;

  private ScreenInput(JoinWork work, int words) {
    this.work = work;
    layout = DescriptionRecord.toScreen(words);
    length = layout.length();
    entry = new long[1 + words];
  }

  static RecordSorter sort(JoinWork work, int words, Iterator<byte[]> pages) {
    return new ScreenInput(work, words).sort(pages);
  }

  private RecordSorter sort(Iterator<byte[]> pages) {
    Reservation memory = new Reservation(TaskContext.get(), work.spec(), 1);
    ArrayDeque<byte[]> held = new ArrayDeque<>();
    long bytes = 0;
    while (pages.hasNext() && bytes < work.memory() / 2 && memory.covers(bytes)) {
      held.add(pages.next());
      bytes += held.getLast().length;
    }
    LongPredicate wanted = pages.hasNext() ? seat -> true : sharedSeats(held, bytes);
    // The sorter needs this memory next, and each page is dropped as it goes in.
    memory.trim(0);
    while (!held.isEmpty()) {
      add(held.remove(), wanted);
    }
    pages.forEachRemaining(page -> add(page, wanted));
    sorter.sort();
    return sorter;
  }

  private LongPredicate sharedSeats(Iterable<byte[]> pages, long bytes) {
    SharedMeetings shared = new SharedMeetings(work.spec().isSelfJoin(), bytes / length);
    for (byte[] page : pages) {
      Pages.forEach(
          page, at -> length, (at, unused) -> shared.add(DescriptionRecord.seat(page, at)));
    }
    return shared::mayHavePair;
  }

  private void add(byte[] page, LongPredicate wanted) {
    TaskContext.get().killTaskIfInterrupted();
    long highPart = Pages.shared(page);
    Pages.forEach(
        page,
        at -> length,
        (at, unused) -> {
          long seat = DescriptionRecord.seat(page, at);
          if (wanted.test(seat)) {
            entry[0] = highPart | layout.lowPart(page, at);
            layout.readWords(page, at, entry, 1);
            sorter.add(entry, Platform.LONG_ARRAY_OFFSET, Long.BYTES * entry.length, seat);
          }
        });
  }
}
