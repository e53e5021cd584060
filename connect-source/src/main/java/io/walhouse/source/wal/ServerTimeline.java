package io.walhouse.source.wal;

import io.walhouse.source.postgres.Lsn;
import java.util.regex.Pattern;

/** Which server this is, and how far its WAL goes. */
public record ServerTimeline(String system, int timeline, long lsn) {
  private static final Pattern FORK = Pattern.compile("(?m)^(\\d+)\\s+(\\p{XDigit}+/\\p{XDigit}+)");

  /**
   * Whether this server's history may include everything up to that position of that timeline. If
   * the server withholds where its timelines forked, only a {@link WalHistoryCheck} can tell.
   */
  public boolean mayInclude(int otherTimeline, long otherLsn, WalStream stream) {
    if (otherTimeline > timeline || otherLsn > lsn) {
      return false;
    }
    return otherTimeline == timeline
        || stream
            .timelineHistory(timeline)
            .map(file -> otherLsn <= fork(file, otherTimeline))
            .orElse(true);
  }

  /** Where the history left an earlier timeline; -1 if it never was on it. */
  private static long fork(String historyFile, int earlierTimeline) {
    return FORK.matcher(historyFile)
        .results()
        .filter(line -> Integer.parseInt(line.group(1)) == earlierTimeline)
        .mapToLong(line -> Lsn.parse(line.group(2)))
        .findFirst()
        .orElse(-1);
  }
}
