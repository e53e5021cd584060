package io.walhouse.contract.runtime;

import java.util.Iterator;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * A source task that keeps no offsets and holds records that it may be unable to read again. The
 * standalone calls these methods, from the polling thread, in place of Connect's commits. A worker
 * calls none of them, and stops a task without a last poll.
 */
public interface DrainableSource {
  /** Before the start: the host will {@link #drain} the task, so records may be held back. */
  void expectDrain();

  /** This record, and every record that was polled before it, is stored. */
  void confirmThrough(SourceRecord last);

  /**
   * The records that have been polled and not confirmed, once more and in the same order. Each list
   * is made when it is needed.
   */
  Iterator<List<SourceRecord>> unconfirmed();

  /**
   * Takes no more input, and lets polls return all that is held back. The host repeats the call
   * until it returns true, which says that every record is confirmed.
   */
  boolean drain();
}
