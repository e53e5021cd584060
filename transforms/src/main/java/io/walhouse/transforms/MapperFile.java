package io.walhouse.transforms;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the entries of mapper.json, and checks all that needs no knowledge of the tables. */
final class MapperFile {
  private static final List<String> ENTRY_KEYS =
      List.of(
          "source_table",
          "dest_table",
          "remap",
          "exclude",
          "script",
          "types",
          "order_by",
          "partition_by",
          "mode",
          "deletes");

  private MapperFile() {}

  static List<Entry> entries(JsonNode json, Place file, Path pluginsDir) {
    Plugins plugins = new Plugins(pluginsDir);
    List<Entry> entries = new ArrayList<>();
    for (JsonNode entry : new Section(json, file, List.of("data")).list("data")) {
      String table = entry.path("source_table").asText();
      String label = "entry " + (entries.size() + 1) + (table.isEmpty() ? "" : " (" + table + ")");
      entries.add(entry(entry, file.inside(label), plugins));
    }
    if (entries.isEmpty()) {
      throw file.problem("\"data\" has no entries", "Add one for each table to copy.");
    }
    return List.copyOf(entries);
  }

  private static Entry entry(JsonNode json, Place place, Plugins plugins) {
    Section entry = new Section(json, place, ENTRY_KEYS);
    atMostOne(entry, place, "remap", "exclude", "script");
    atMostOne(entry, place, "dest_table", "script");
    String destination = entry.optionalText("dest_table");
    return new Entry(
        place,
        Name.parse(entry.text("source_table"), place.inside("source_table")),
        destination == null ? null : Name.parse(destination, place.inside("dest_table")),
        entry.get("remap") == null ? null : remap(entry, place.inside("remap")),
        entry.names("exclude"),
        script(entry.get("script"), place.inside("script"), plugins),
        types(entry, place.inside("types")),
        entry.names("order_by"),
        entry.optionalText("partition_by"),
        entry.chooses("mode", "current", "append"),
        entry.chooses("deletes", "apply", "ignore"));
  }

  private static void atMostOne(Section entry, Place place, String... keys) {
    List<String> given = Stream.of(keys).filter(key -> entry.get(key) != null).toList();
    if (given.size() > 1) {
      throw place.problem(
          String.join(" and ", given) + " cannot be used together", "Keep one of them.");
    }
  }

  private static Map<String, Expression> remap(Section entry, Place place) {
    Map<String, Expression> remap = new LinkedHashMap<>();
    entry
        .byColumn("remap")
        .forEach(
            (column, json) -> {
              if (!json.isNull()) {
                remap.put(column, Expression.of(json, place.inside(column)));
              }
            });
    if (remap.isEmpty()) {
      throw place.problem(
          "no column has a value", "List the columns, or remove remap to copy all.");
    }
    return remap;
  }

  private static Map<String, String> types(Section entry, Place place) {
    Map<String, String> types = new LinkedHashMap<>();
    entry
        .byColumn("types")
        .forEach((column, type) -> types.put(column, Section.text(type, place.inside(column))));
    return types;
  }

  private static @Nullable Script script(@Nullable JsonNode json, Place place, Plugins plugins) {
    if (json == null) {
      return null;
    }
    Section script = new Section(json, place, List.of("module", "function"));
    return Script.find(plugins, script.text("module"), script.text("function"), place);
  }
}
