package io.walhouse.sink.encode;

import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * What a value's type does not tell about encoding it.
 *
 * @param allYears the server's Date32 and DateTime64 span the years 0 to 9999, not 1900 to 2299
 * @param timeUnit of a bare number in schemaless JSON
 */
public record EncodingOptions(boolean allYears, @Nullable ChronoUnit timeUnit, Decimals decimals) {

  /** How a string in schemaless JSON spells a decimal. */
  public enum Decimals {
    UNSET,
    TEXT,
    BASE64
  }
}
