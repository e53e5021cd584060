package io.walhouse.standalone.status;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.slf4j.LoggerFactory;

/** The latest warnings of Walhouse's log. One that is repeated is kept once. */
final class RecentWarnings extends AppenderBase<ILoggingEvent> {
  private static final int KEPT = 20;
  private static final int MAX_LENGTH = 2_000;

  private final Deque<StatusReport.Note> kept = new ArrayDeque<>();

  static RecentWarnings listen() {
    RecentWarnings warnings = new RecentWarnings();
    warnings.start();
    ((Logger) LoggerFactory.getLogger("io.walhouse")).addAppender(warnings);
    return warnings;
  }

  @Override
  protected synchronized void append(ILoggingEvent event) {
    if (event.getLevel().isGreaterOrEqual(Level.WARN)) {
      String whole = event.getFormattedMessage();
      String text = whole.substring(0, Math.min(whole.length(), MAX_LENGTH));
      kept.removeIf(note -> note.text().equals(text));
      kept.addFirst(new StatusReport.Note(event.getTimeStamp(), text));
      if (kept.size() > KEPT) {
        kept.removeLast();
      }
    }
  }

  synchronized List<StatusReport.Note> latestFirst() {
    return List.copyOf(kept);
  }
}
