package io.walhouse.standalone;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.Json;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.state.SourceState;
import io.walhouse.source.state.ReplicationState;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;

/**
 * The components of some records are the names in stored JSON, and unknown names are ignored. So a
 * rename would lose what users have stored, unless a migration reads the old name.
 */
class StoredFormatsTest {
  private static final Path SAMPLES =
      Path.of("../integration-tests/src/test/resources/stored/0.1.0");
  private static final Pattern DESIGN = Pattern.compile("COMMENT '(\\{\"walhouse\".*)'$");

  /** Today's classes, by the names that they had in the release that wrote the samples. */
  private static final Map<String, Class<?>> SAMPLED_CLASSES =
      Map.of(
          "io.walhouse.contract.Shape", Shape.class,
          "io.walhouse.source.state.State", ReplicationState.class,
          "io.walhouse.sink.table.Design", TableDesign.class,
          "io.walhouse.sink.table.SourceState", SourceState.class);

  /** That release's classes wrote this file with a value in every component, also the rare ones. */
  @Test
  void everyComponentKeepsItsName() throws Exception {
    JsonNode samples = read("components.json");
    assertThat(samples).hasSize(4);
    for (Map.Entry<String, JsonNode> sample : samples.properties()) {
      assertSurvives(sample.getValue().toString(), SAMPLED_CLASSES.get(sample.getKey()));
    }
  }

  @Test
  void everyFieldOfTheSamplesSurvives() throws Exception {
    Set<Class<?>> seen = new HashSet<>();
    for (String file : List.of("standalone.json", "connect.json")) {
      JsonNode sample = read(file);
      List<JsonNode> offsets = new ArrayList<>(sample.path("offsets").findValues("offset"));
      for (JsonNode table : sample.path("tables")) {
        Matcher design = DESIGN.matcher(table.path("ddl").asText());
        if (design.find()) {
          seen.add(assertSurvives(design.group(1), TableDesign.class));
        }
        for (JsonNode row : table.path("rows")) {
          if (table.path("name").asText().equals("_walhouse_sources")) {
            seen.add(assertSurvives(row.path("state").asText(), SourceState.class));
          } else if (table.path("name").asText().equals("_walhouse_offsets")) {
            offsets.add(Json.read(row.path("value").asText(), JsonNode.class));
          }
        }
      }
      for (JsonNode offset : offsets) {
        var packed =
            new ByteArrayInputStream(Base64.getDecoder().decode(offset.path("state").asText()));
        seen.add(
            assertSurvives(
                new String(new GZIPInputStream(packed).readAllBytes(), UTF_8),
                ReplicationState.class));
      }
      for (JsonNode record : sample.path("topics").findValues("value")) {
        for (String shape :
            Json.read(record.asText(), JsonNode.class).findValuesAsText("walhouse.shape.1")) {
          seen.add(assertSurvives(shape, Shape.class));
        }
      }
    }
    assertThat(seen).hasSize(4);
  }

  private static JsonNode read(String file) throws IOException {
    return Json.read(Files.readString(SAMPLES.resolve(file)), JsonNode.class);
  }

  /** Returns the type. */
  private static Class<?> assertSurvives(String json, Class<?> type) {
    assertHolds(
        Json.tree(Json.read(json, type)), Json.read(json, JsonNode.class), type.getSimpleName());
    return type;
  }

  /** Later releases may add fields. */
  private static void assertHolds(JsonNode written, JsonNode stored, String path) {
    if (stored.isObject()) {
      stored
          .properties()
          .forEach(
              field ->
                  assertHolds(
                      written.path(field.getKey()), field.getValue(), path + "." + field.getKey()));
    } else if (stored.isArray() && written.isArray() && stored.size() == written.size()) {
      for (int i = 0; i < stored.size(); i++) {
        assertHolds(written.get(i), stored.get(i), path + "[" + i + "]");
      }
    } else {
      assertThat(written.toString()).as(path).isEqualTo(stored.toString());
    }
  }
}
