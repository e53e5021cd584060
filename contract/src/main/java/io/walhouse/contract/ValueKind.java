package io.walhouse.contract;

/** The families of values, each with the class that holds it in a {@link Change}. */
public enum ValueKind {
  /** Boolean. */
  BOOLEAN,
  /** Short. */
  INT16,
  /** Integer. */
  INT32,
  /** Long. */
  INT64,
  /** Float. */
  FLOAT32,
  /** Double. */
  FLOAT64,
  /** BigDecimal, at the type's scale. */
  DECIMAL,
  /** BigDecimal, at any scale. */
  NUMERIC,
  /** Integer: days since 1970. */
  DATE,
  /** Long: microseconds since midnight, up to 24:00. */
  TIME,
  /** Long: microseconds since 1970, without a zone. */
  TIMESTAMP,
  /** Long: microseconds since 1970 in UTC. */
  TIMESTAMPTZ,
  /** java.util.UUID. */
  UUID,
  /** {@link ByteSlice} of UTF-8: text, and Postgres' own text for every type without a kind. */
  TEXT,
  /** {@link ByteSlice} of UTF-8. */
  JSON,
  /** {@link ByteSlice} of UTF-8. */
  ENUM,
  /** {@link ByteSlice}. */
  BYTES,
  /**
   * A value of schemaless JSON, whose meaning only the destination column can tell: String,
   * Boolean, Number, List or Map.
   */
  UNTYPED
}
