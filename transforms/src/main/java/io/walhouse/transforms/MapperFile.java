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

  private static final List<String> CATCH_ALL_KEYS = List.of("source_table", "mode", "deletes");

  private MapperFile() {}

  static List<MapperEntry> entries(JsonNode json, MapperLocation file, Path pluginsDir) {
    ScriptClasses plugins = new ScriptClasses(pluginsDir);
    List<MapperEntry> entries = new ArrayList<>();
    for (JsonNode entry : new JsonSection(json, file, List.of("data")).list("data")) {
      String table = entry.path("source_table").asText();
      String label = "entry " + (entries.size() + 1) + (table.isEmpty() ? "" : " (" + table + ")");
      entries.add(entry(entry, file.inside(label), plugins));
    }
    if (entries.isEmpty()) {
      throw file.problem("\"data\" has no entries", "Add one for each table to copy.");
    }
    if (entries.stream().filter(MapperEntry::isCatchAll).count() > 1) {
      throw file.problem("several entries have the source_table \"*\"", "Keep one of them.");
    }
    return List.copyOf(entries);
  }

  private static MapperEntry entry(JsonNode json, MapperLocation location, ScriptClasses plugins) {
    JsonSection entry = new JsonSection(json, location, ENTRY_KEYS);
    atMostOne(entry, location, "remap", "exclude", "script");
    atMostOne(entry, location, "dest_table", "script");
    String destination = entry.optionalText("dest_table");
    MapperTableName source =
        MapperTableName.parse(entry.text("source_table"), location.inside("source_table"));
    if (source.equals(MapperTableName.ALL)) {
      refuseSettingsOfOneTable(entry, location);
    }
    return new MapperEntry(
        location,
        source,
        destination == null
            ? null
            : MapperTableName.parse(destination, location.inside("dest_table")),
        entry.get("remap") == null ? null : remap(entry, location.inside("remap")),
        entry.names("exclude"),
        script(entry.get("script"), location.inside("script"), plugins),
        types(entry, location.inside("types")),
        entry.names("order_by"),
        entry.optionalText("partition_by"),
        entry.chooses("mode", "current", "append"),
        entry.chooses("deletes", "apply", "ignore"));
  }

  private static void refuseSettingsOfOneTable(JsonSection entry, MapperLocation location) {
    for (String key : ENTRY_KEYS) {
      if (entry.get(key) != null && !CATCH_ALL_KEYS.contains(key)) {
        throw location.problem(
            "\"*\" stands for many tables, so it cannot have " + key,
            "Give the table that needs it an entry of its own.");
      }
    }
  }

  private static void atMostOne(JsonSection entry, MapperLocation location, String... keys) {
    List<String> given = Stream.of(keys).filter(key -> entry.get(key) != null).toList();
    if (given.size() > 1) {
      throw location.problem(
          String.join(" and ", given) + " cannot be used together", "Keep one of them.");
    }
  }

  private static Map<String, RemapExpression> remap(JsonSection entry, MapperLocation location) {
    Map<String, RemapExpression> remap = new LinkedHashMap<>();
    entry
        .byColumn("remap")
        .forEach(
            (column, json) -> {
              if (!json.isNull()) {
                remap.put(column, RemapExpression.of(json, location.inside(column)));
              }
            });
    if (remap.isEmpty()) {
      throw location.problem(
          "no column has a value", "List the columns, or remove remap to copy all.");
    }
    return remap;
  }

  private static Map<String, String> types(JsonSection entry, MapperLocation location) {
    Map<String, String> types = new LinkedHashMap<>();
    entry
        .byColumn("types")
        .forEach(
            (column, type) -> types.put(column, JsonSection.text(type, location.inside(column))));
    return types;
  }

  private static @Nullable Script script(
      @Nullable JsonNode json, MapperLocation location, ScriptClasses plugins) {
    if (json == null) {
      return null;
    }
    JsonSection script = new JsonSection(json, location, List.of("module", "function"));
    return Script.find(plugins, script.text("module"), script.text("function"), location);
  }
}
