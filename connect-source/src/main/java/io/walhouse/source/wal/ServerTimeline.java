package io.walhouse.source.wal;

import io.walhouse.source.postgres.Lsn;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Which server this is, and how far its WAL goes.
 *
 * @param forks for each earlier timeline, the position at which this one left it
 */
public record ServerTimeline(String system, int timeline, long lsn, Map<Integer, Long> forks) {
  private static final Pattern FORK = Pattern.compile("(?m)^(\\d+)\\s+(\\p{XDigit}+/\\p{XDigit}+)");

  ServerTimeline withHistory(String file) {
    return new ServerTimeline(
        system,
        timeline,
        lsn,
        FORK.matcher(file)
            .results()
            .collect(
                Collectors.toMap(
                    line -> Integer.valueOf(line.group(1)), line -> Lsn.parse(line.group(2)))));
  }

  /** Whether this server's history includes everything up to that position of that timeline. */
  public boolean includes(int otherTimeline, long otherLsn) {
    return otherLsn <= (otherTimeline == timeline ? lsn : forks.getOrDefault(otherTimeline, -1L));
  }
}
