package io.walhouse.source.state;

/**
 * A commit at or after everything that has been sent, whether streamed or read by a query. It
 * reveals a restored server, which has later commits in its place, or none. The offset stores it as
 * {@code witness_lsn} and {@code witness_us}.
 *
 * @param lsn its record starts at or after this position; 0 if there is none yet
 * @param micros no transaction that the WAL has up to it committed later than this
 */
public record ReferenceCommit(long lsn, long micros) {
  public static final ReferenceCommit NONE = new ReferenceCommit(0, 0);
}
