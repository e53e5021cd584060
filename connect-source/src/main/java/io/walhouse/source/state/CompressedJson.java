package io.walhouse.source.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Json;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * A value and its gzipped JSON in base64. Each is computed from the other when first needed. Long
 * JSON becomes {@link ColumnarJson} first. The rest stays readable with common tools.
 */
final class CompressedJson<T> {
  private static final int MAX_PLAIN_CHARACTERS = 256 << 10;

  private final Class<T> type;
  private @Nullable T value;
  private @Nullable String text;

  CompressedJson(Class<T> type, @Nullable T value, @Nullable String text) {
    this.type = type;
    this.value = value;
    this.text = text;
  }

  synchronized T value() {
    if (value == null) {
      byte[] bytes = Base64.getDecoder().decode(requireNonNull(text));
      try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
        byte[] json = in.readAllBytes();
        value =
            Json.read(
                ColumnarJson.isPacked(json) ? ColumnarJson.unpack(json) : new String(json, UTF_8),
                type);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return value;
  }

  synchronized String text() {
    if (text == null) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      try (OutputStream out = new GZIPOutputStream(bytes)) {
        String json = Json.write(requireNonNull(value));
        out.write(
            json.length() > MAX_PLAIN_CHARACTERS ? ColumnarJson.pack(json) : json.getBytes(UTF_8));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      text = Base64.getEncoder().encodeToString(bytes.toByteArray());
    }
    return text;
  }
}
