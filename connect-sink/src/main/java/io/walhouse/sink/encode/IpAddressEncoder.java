package io.walhouse.sink.encode;

import io.walhouse.contract.ByteSlice;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** IPv4 and IPv6, from the text of a single address. */
record IpAddressEncoder(int width) implements ScalarEncoder {
  private static final String OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";

  // Only what InetAddress reads as a literal may pass: it would look anything else up as a name.
  private static final Pattern HOST =
      Pattern.compile(
          "("
              + OCTET
              + "(?:\\."
              + OCTET
              + "){3})(?:/32)?|(\\p{XDigit}*:[\\p{XDigit}:.]+)(?:/128)?");

  @Override
  public void write(Object value, ChunkedBuffer out) {
    byte[] address = parse(value.toString());
    if (width == 4 && address.length == 4) {
      out.putInteger(ByteBuffer.wrap(address).getInt(), 4);
    } else if (width == 4) {
      throw ValueDoesNotFitException.not("an IPv4 address");
    } else {
      ByteBuffer mapped = ByteBuffer.allocate(16).putShort(10, (short) -1);
      out.put(ByteSlice.of(mapped.put(16 - address.length, address).array()));
    }
  }

  private static byte[] parse(String text) {
    Matcher host = HOST.matcher(text);
    try {
      if (!host.matches()) {
        throw new UnknownHostException();
      }
      return InetAddress.getAllByName(
          host.group(1) != null ? host.group(1) : "[" + host.group(2) + "]")[0]
          .getAddress();
    } catch (UnknownHostException e) {
      throw ValueDoesNotFitException.not("a single IP address");
    }
  }

  @Override
  public void blank(ChunkedBuffer out) {
    out.putInteger(0, width);
  }
}
