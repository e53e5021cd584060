package io.walhouse.source.state;

/**
 * A commit that is no earlier than anything that has been sent, streamed or read. A server with
 * another history has later commits in its place, or none.
 *
 * @param lsn its record starts at or after this position; 0 if there is none yet
 * @param micros no transaction that the WAL has up to it committed later than this
 */
public record ReferenceCommit(long lsn, long micros) {
  public static final ReferenceCommit NONE = new ReferenceCommit(0, 0);
}
