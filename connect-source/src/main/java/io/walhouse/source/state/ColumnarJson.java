package io.walhouse.source.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.walhouse.contract.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Rearranges JSON so that it compresses well. All values at one path, such as the types of all
 * tables' columns, go to one column of bytes. A text is spelled out once and then referred to by
 * its number. A number is stored as its difference from the previous one in its column.
 *
 * <p>This is a stored format: a zero byte, which starts no JSON, the number of columns, and then
 * each column's length and bytes, in the order in which the JSON first uses them.
 */
final class ColumnarJson {

  private static final int OBJECT = 0;
  private static final int ARRAY = 1;
  private static final int INTEGER = 2;
  private static final int TEXT = 3;
  private static final int LITERAL = 4;

  private static final int END = 0;
  private static final int NAMED_FIELD = 1;

  /** A field of a map by OID. All such fields of an object share their columns. */
  private static final int NUMBERED_FIELD = 2;

  private static final Pattern NUMBER = Pattern.compile("[1-9][0-9]{0,17}");

  /** The children of a column that are not named after a field. */
  private enum Child {
    KEYS,
    ITEMS
  }

  private ColumnarJson() {}

  static boolean isPacked(byte[] bytes) {
    return bytes[0] == 0;
  }

  static byte[] pack(String json) throws IOException {
    Packer packer = new Packer();
    try (JsonParser parser = Json.FACTORY.createParser(json)) {
      parser.nextToken();
      packer.new Writer().value(parser);
    }
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    packed.write(0);
    writeLong(packed, packer.columns.size());
    packer.columns.forEach(column -> writeBytes(packed, column.toByteArray()));
    return packed.toByteArray();
  }

  static String unpack(byte[] packed) throws IOException {
    ByteBuffer in = ByteBuffer.wrap(packed).position(1);
    List<ByteBuffer> columns = new ArrayList<>();
    for (long left = readLong(in); left > 0; left--) {
      columns.add(ByteBuffer.wrap(readBytes(in)));
    }
    StringWriter json = new StringWriter();
    try (JsonGenerator generator = Json.FACTORY.createGenerator(json)) {
      new Unpacker(columns.iterator()).new Reader().value(generator);
    }
    return json.toString();
  }

  private static final class Packer {
    private final List<ByteArrayOutputStream> columns = new ArrayList<>();
    private final Map<String, Integer> texts = new HashMap<>();

    /** Writes the column of one path. */
    private final class Writer {
      private final ByteArrayOutputStream out = new ByteArrayOutputStream();
      private final Map<Object, Writer> children = new HashMap<>();
      private long previous;

      Writer() {
        columns.add(out);
      }

      void value(JsonParser json) throws IOException {
        switch (json.currentToken()) {
          case START_OBJECT -> object(json);
          case START_ARRAY -> {
            int length = 0;
            for (; json.nextToken() != JsonToken.END_ARRAY; length++) {
              child(Child.ITEMS).value(json);
            }
            out.write(ARRAY);
            writeLong(out, length);
          }
          case VALUE_NUMBER_INT -> {
            out.write(INTEGER);
            number(json.getLongValue());
          }
          default -> {
            out.write(json.currentToken() == JsonToken.VALUE_STRING ? TEXT : LITERAL);
            text(json.getText());
          }
        }
      }

      private void object(JsonParser json) throws IOException {
        out.write(OBJECT);
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
          json.nextToken();
          if (!name.isEmpty() && name.charAt(0) <= '9' && NUMBER.matcher(name).matches()) {
            out.write(NUMBERED_FIELD);
            child(Child.KEYS).number(Long.parseLong(name));
            child(Child.ITEMS).value(json);
          } else {
            out.write(NAMED_FIELD);
            text(name);
            child(name).value(json);
          }
        }
        out.write(END);
      }

      private void number(long value) {
        writeLong(out, value - previous);
        previous = value;
      }

      private void text(String text) {
        Integer known = texts.putIfAbsent(text, texts.size());
        out.write(known == null ? 0 : 1);
        if (known == null) {
          writeBytes(out, text.getBytes(UTF_8));
        } else {
          number(known);
        }
      }

      private Writer child(Object step) {
        return children.computeIfAbsent(step, any -> new Writer());
      }
    }
  }

  private static final class Unpacker {
    private final Iterator<ByteBuffer> columns;
    private final List<String> texts = new ArrayList<>();

    Unpacker(Iterator<ByteBuffer> columns) {
      this.columns = columns;
    }

    /** Reads the column of one path. */
    private final class Reader {
      private final ByteBuffer in = columns.next();
      private final Map<Object, Reader> children = new HashMap<>();
      private long previous;

      void value(JsonGenerator json) throws IOException {
        switch (in.get()) {
          case OBJECT -> object(json);
          case ARRAY -> {
            json.writeStartArray();
            for (long left = readLong(in); left > 0; left--) {
              child(Child.ITEMS).value(json);
            }
            json.writeEndArray();
          }
          case INTEGER -> json.writeNumber(number());
          case TEXT -> json.writeString(text());
          default -> json.writeRawValue(text());
        }
      }

      private void object(JsonGenerator json) throws IOException {
        json.writeStartObject();
        for (int field = in.get(); field != END; field = in.get()) {
          if (field == NUMBERED_FIELD) {
            json.writeFieldId(child(Child.KEYS).number());
            child(Child.ITEMS).value(json);
          } else {
            String name = text();
            json.writeFieldName(name);
            child(name).value(json);
          }
        }
        json.writeEndObject();
      }

      private long number() {
        previous += readLong(in);
        return previous;
      }

      private String text() {
        if (in.get() != 0) {
          return texts.get((int) number());
        }
        String text = new String(readBytes(in), UTF_8);
        texts.add(text);
        return text;
      }

      private Reader child(Object step) {
        return children.computeIfAbsent(step, any -> new Reader());
      }
    }
  }

  /** A zigzag varint, so that a small number of either sign takes one byte. */
  private static void writeLong(ByteArrayOutputStream out, long value) {
    long bits = (value << 1) ^ (value >> 63);
    for (; (bits & ~0x7FL) != 0; bits >>>= 7) {
      out.write((int) bits | 0x80);
    }
    out.write((int) bits);
  }

  private static long readLong(ByteBuffer in) {
    long bits = 0;
    for (int shift = 0, next = -1; next < 0; shift += 7) {
      next = in.get();
      bits |= (next & 0x7FL) << shift;
    }
    return (bits >>> 1) ^ -(bits & 1);
  }

  private static void writeBytes(ByteArrayOutputStream out, byte[] bytes) {
    writeLong(out, bytes.length);
    out.writeBytes(bytes);
  }

  private static byte[] readBytes(ByteBuffer in) {
    byte[] bytes = new byte[(int) readLong(in)];
    in.get(bytes);
    return bytes;
  }
}
