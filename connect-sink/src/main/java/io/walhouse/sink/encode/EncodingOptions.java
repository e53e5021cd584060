package io.walhouse.sink.encode;

import io.walhouse.sink.config.DecimalSpelling;
import io.walhouse.sink.types.DateRange;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * What a value's type does not tell about encoding it.
 *
 * @param dates what the server can store
 * @param timeUnit of a bare number in schemaless JSON
 */
public record EncodingOptions(
    DateRange dates, @Nullable ChronoUnit timeUnit, DecimalSpelling decimals) {}
