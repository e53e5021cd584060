package io.walhouse.sink.encode;

import java.util.UUID;
import java.util.regex.Pattern;

/** UUID. */
final class UuidEncoder implements ScalarEncoder {
  private static final Pattern TEXT =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  @Override
  public void write(Object value, ChunkedBuffer out) {
    UUID uuid = value instanceof UUID own ? own : parse(value.toString());
    out.putLong(uuid.getMostSignificantBits());
    out.putLong(uuid.getLeastSignificantBits());
  }

  private static UUID parse(String text) {
    if (!TEXT.matcher(text).matches()) {
      throw ValueDoesNotFitException.not("a UUID");
    }
    return UUID.fromString(text);
  }

  @Override
  public void blank(ChunkedBuffer out) {
    out.putInteger(0, 16);
  }
}
