package io.walhouse.source.wal;

/** Why a row's message is not as Postgres had it. */
public enum RowDamage {
  /** It did not fit the heap. Its large values have been left out, as if they were unchanged. */
  TOO_LARGE,

  /** Bytes that are no character in the database's encoding have become {@link #REPLACEMENT}. */
  UNDECODABLE;

  public static final String REPLACEMENT = "\uFFFD";
}
