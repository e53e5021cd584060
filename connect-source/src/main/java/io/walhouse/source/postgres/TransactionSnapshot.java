package io.walhouse.source.postgres;

import java.util.Arrays;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Which transactions had ended at some moment. The stream can deliver a commit before other
 * sessions see it, so whoever reads a table after an event first waits for its transaction.
 */
public record TransactionSnapshot(long xmax, Set<Long> running) {

  /** Parses {@code xmin:xmax:xid,xid}. */
  public static TransactionSnapshot parse(String text) {
    String[] parts = text.split(":", -1);
    return new TransactionSnapshot(
        Long.parseLong(parts[1]),
        Pattern.compile(",")
            .splitAsStream(parts[2])
            .filter(xid -> !xid.isEmpty())
            .map(Long::valueOf)
            .collect(Collectors.toSet()));
  }

  /** The WAL holds the low 32 bits of an id, which is never 2^31 away from the present. */
  public boolean sees(int xid) {
    int distance = xid - (int) xmax;
    return distance < 0 && (running.isEmpty() || !running.contains(xmax + distance));
  }

  public boolean seesAll(int... xids) {
    return Arrays.stream(xids).allMatch(this::sees);
  }
}
