package io.walhouse.contract.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.walhouse.contract.ActionableException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * JSON as people save it: in UTF-8, 16 or 32, with or without a byte order mark, with comments and
 * trailing commas. A key that appears twice is an error. Numbers keep every digit.
 */
public final class UserJson {
  private static final int MAX_MEGABYTES = 4;

  /** A token takes some 100 bytes in the tree, however short it is in the file. */
  private static final int MAX_TOKENS = 500_000;

  private static final int MAX_DEPTH = 64;
  private static final ObjectMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxDocumentLength(MAX_MEGABYTES << 20)
                          .maxTokenCount(MAX_TOKENS)
                          .maxNestingDepth(MAX_DEPTH)
                          .build())
                  .build())
          .enable(
              JsonReadFeature.ALLOW_JAVA_COMMENTS,
              JsonReadFeature.ALLOW_YAML_COMMENTS,
              JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private UserJson() {}

  /** Throws an {@link ActionableException} that names the file, the line and the cause. */
  public static JsonNode read(Path file) {
    try (InputStream bytes = Files.newInputStream(file)) {
      return read(file.toString(), bytes);
    } catch (NoSuchFileException e) {
      throw new ActionableException(
          "The file " + file.toAbsolutePath() + " does not exist.", "Correct its path.", e);
    } catch (IOException e) {
      throw unreadable(file.toString(), e);
    }
  }

  /** {@code name} tells the reader of an error where the text came from. */
  public static JsonNode parse(String name, String json) {
    try {
      return read(name, new ByteArrayInputStream(json.getBytes(UTF_8)));
    } catch (IOException e) {
      throw unreadable(name, e);
    }
  }

  private static JsonNode read(String name, InputStream bytes) throws IOException {
    try (JsonParser parser = MAPPER.createParser(bytes)) {
      try {
        JsonNode root = MAPPER.readTree(parser);
        if (root == null) {
          throw new ActionableException(name + " is empty.", "Put one JSON object in it.");
        }
        if (parser.nextToken() != null) {
          throw new ActionableException(
              place(name, parser) + "more follows the end of the JSON.", "Keep one JSON object.");
        }
        return root;
      } catch (StreamConstraintsException e) {
        throw new ActionableException(
            place(name, parser) + "the JSON is too large or too deeply nested.",
            "Keep it within %d MB, %d names and values, and %d levels."
                .formatted(MAX_MEGABYTES, MAX_TOKENS, MAX_DEPTH),
            e);
      } catch (JsonProcessingException e) {
        // What follows these marks is about Jackson's own settings.
        String cause =
            e.getOriginalMessage().replaceFirst("(?s)( \\([^(]*\\[Source|: enable).*", "");
        throw new ActionableException(
            place(name, parser) + cause + ".", "Correct the JSON there, and save it as UTF-8.", e);
      }
    }
  }

  private static String place(String name, JsonParser parser) {
    return name + ", line " + parser.currentLocation().getLineNr() + ": ";
  }

  private static ActionableException unreadable(String name, IOException e) {
    return new ActionableException(
        name + " cannot be read: " + e + ".", "Name a UTF-8 file that this user may read.", e);
  }
}
