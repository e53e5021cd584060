package io.walhouse.source.postgres;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * A message that Walhouse has committed to the WAL.
 *
 * @param lsn a position after every earlier commit, which the stream is sure to reach
 * @param beforeCommit a position at or before the marker's own commit
 * @param flushed how far the WAL was on disk afterwards
 * @param micros a time after that commit, by the server's clock
 * @param hasStandbys whether {@code synchronized_standby_slots} is set
 */
public record WalMarker(
    long lsn, long beforeCommit, long flushed, long micros, boolean hasStandbys) {
  private static final String WRITE =
      "SELECT pg_current_wal_lsn(), pg_logical_emit_message(true, 'walhouse', '') WHERE pg_current_wal_insert_lsn() > '%s'";
  private static final String AFTERWARDS =
      """
      SELECT pg_current_wal_lsn(), pg_current_wal_flush_lsn(), (extract(epoch FROM clock_timestamp()) * 1e6)::int8 + 1,
        current_setting('synchronized_standby_slots', true) <> ''
      """;

  public static WalMarker write(PostgresSession session) {
    List<WalMarker> written = new ArrayList<>();
    addTo(new QueryBatch(), 0, written::add).run(session);
    return written.get(0);
  }

  /** Has the batch write a marker, unless the WAL ends at or before {@code lsn}. */
  public static QueryBatch addTo(QueryBatch batch, long lsn, Consumer<WalMarker> written) {
    AtomicReference<List<String>> message = new AtomicReference<>(List.of());
    return batch
        .execute("BEGIN")
        .query(WRITE.formatted(Lsn.format(lsn)), rows -> message.set(rows.nextTexts()))
        .execute("COMMIT")
        .query(
            AFTERWARDS,
            rows -> {
              List<String> positions = requireNonNull(message.get());
              if (!positions.isEmpty()) {
                written.accept(of(positions, rows.nextTexts()));
              }
            });
  }

  /**
   * Amazon Aurora may return a position for the message that is none in the WAL. The ends of the
   * WAL before and after the commit then stand in for it.
   */
  private static WalMarker of(List<String> message, List<String> afterwards) {
    long before = Lsn.parse(message.get(0));
    long returned = Lsn.parse(message.get(1));
    long after = Lsn.parse(afterwards.get(0));
    boolean inWal = before < returned && returned <= after;
    return new WalMarker(
        inWal ? returned : after,
        inWal ? returned : before,
        Lsn.parse(afterwards.get(1)),
        Long.parseLong(afterwards.get(2)),
        afterwards.get(3).equals("t"));
  }
}
