package io.walhouse.sink.config;

/** How a string in schemaless JSON spells a decimal. */
public enum DecimalSpelling {
  UNSET,
  TEXT,
  BASE64
}
