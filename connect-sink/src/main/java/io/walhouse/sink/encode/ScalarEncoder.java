package io.walhouse.sink.encode;

/** Writes values of one source type as one ClickHouse type that is neither Nullable nor nested. */
interface ScalarEncoder {
  /** Throws a {@link ValueDoesNotFitException} rather than change the value. */
  void write(Object value, ChunkedBuffer out);

  /** Writes a placeholder, for a row whose value is never read. */
  void blank(ChunkedBuffer out);
}
