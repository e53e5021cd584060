package io.walhouse.testkit.replicas;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.StringJoiner;

/** Turns an INSERT SELECT into an insert of its rows, since replicas copy rows, not statements. */
final class InsertedRows {
  static final String FORMAT = "RowBinaryWithNamesAndTypes";

  private InsertedRows() {}

  /** {@code insert} is the statement up to its query, and {@code result} is in {@link #FORMAT}. */
  static Request of(Request request, String insert, byte[] result) {
    ByteBuffer header = ByteBuffer.wrap(result);
    int columns = number(header);
    for (int column = 0; column < columns; column++) {
      var unusedName = text(header);
    }
    StringJoiner structure = new StringJoiner(", ");
    for (int column = 0; column < columns; column++) {
      structure.add("c" + column + " " + text(header));
    }
    return request.with(
        "%s SELECT * FROM input(%s) FORMAT RowBinary"
            .formatted(insert, Statement.literal(structure.toString())),
        Arrays.copyOfRange(result, header.position(), result.length));
  }

  private static String text(ByteBuffer bytes) {
    byte[] text = new byte[number(bytes)];
    bytes.get(text);
    return new String(text, ISO_8859_1);
  }

  private static int number(ByteBuffer bytes) {
    byte low = bytes.get();
    return low >= 0 ? low : (low & 0x7f) | (number(bytes) << 7);
  }
}
