package io.walhouse.contract.envelope;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import io.walhouse.contract.Change;
import io.walhouse.contract.Json;
import io.walhouse.contract.Shape;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.apache.kafka.connect.data.Struct;

/**
 * The changes of one shape as JSON on one line each: an envelope without its schema. Nothing is
 * lost.
 */
public final class ChangeJson {
  private final Envelope envelope;
  private final JsonCodec codec;

  public ChangeJson(Shape shape) {
    envelope = new Envelope("change", shape);
    codec = new JsonCodec(envelope.valueSchema(true));
  }

  public void write(Change change, OutputStream out) {
    try (JsonGenerator json =
        Json.FACTORY.createGenerator(out).disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET)) {
      codec.write(json, envelope.value(change, true));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Change read(String text) {
    try (JsonParser json = Json.FACTORY.createParser(text)) {
      json.nextToken();
      return envelope.read((Struct) requireNonNull(codec.read(json)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
