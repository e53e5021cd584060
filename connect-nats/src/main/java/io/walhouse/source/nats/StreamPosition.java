package io.walhouse.source.nats;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The last message that was delivered. If the stream now has another message under that sequence,
 * it has lost its last messages. The position is stored in the consumer's description.
 *
 * @param nanos when the stream stored it, since 1970
 */
record StreamPosition(long sequence, long nanos) {
  private static final Pattern TEXT = Pattern.compile("walhouse\\.1 (\\d{1,19}) (\\d{1,19})");

  static @Nullable StreamPosition parse(@Nullable String description) {
    Matcher parts = TEXT.matcher(String.valueOf(description));
    return parts.matches()
        ? new StreamPosition(Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)))
        : null;
  }

  String text() {
    return "walhouse.1 " + sequence + " " + nanos;
  }

  ZonedDateTime time() {
    return Instant.ofEpochSecond(0, nanos).atZone(ZoneOffset.UTC);
  }
}
