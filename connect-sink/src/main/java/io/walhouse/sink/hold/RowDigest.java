package io.walhouse.sink.hold;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Shape;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A hash by which the backlog finds the changes of one row: of its key, or without a key of all its
 * values.
 */
final class RowDigest {
  private RowDigest() {}

  /** The row that a change replaces or removes. Empty if there is none. */
  static String replacedBy(Change change) {
    boolean keyless = change.shape().key().isEmpty();
    @Nullable Object[] row = !change.op().isRow() ? null : keyless ? change.before() : change.row();
    return row == null ? "" : of(change.shape(), row);
  }

  static String of(Shape shape, @Nullable Object[] row) {
    MessageDigest digest = sha256();
    add(digest, shape.origin().toString());
    for (int i :
        shape.key().isEmpty() ? IntStream.range(0, row.length).toArray() : shape.keyIndexes()) {
      add(digest, shape.columns().get(i).name());
      add(digest, row[i]);
    }
    return HexFormat.of().formatHex(digest.digest(), 0, 16);
  }

  private static void add(MessageDigest digest, @Nullable Object value) {
    if (value instanceof List<?> elements) {
      digest.update(("[" + elements.size() + ":").getBytes(UTF_8));
      elements.forEach(element -> add(digest, element));
    } else if (value instanceof ByteSlice bytes) {
      digest.update(("b" + bytes.length() + ":").getBytes(UTF_8));
      digest.update(bytes.array(), bytes.offset(), bytes.length());
    } else {
      String text = String.valueOf(value);
      digest.update(
          ((value instanceof String ? "s" : "v") + text.length() + ":" + text).getBytes(UTF_8));
    }
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JVM has SHA-256", e);
    }
  }
}
