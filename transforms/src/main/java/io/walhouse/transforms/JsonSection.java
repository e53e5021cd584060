package io.walhouse.transforms;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.config.NameSuggestions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A JSON object with known keys, in any letter case. A key whose value is null counts as absent.
 */
final class JsonSection {
  private final MapperLocation location;
  private final Map<String, JsonNode> values = new HashMap<>();

  JsonSection(JsonNode json, MapperLocation location, List<String> keys) {
    this.location = location;
    if (!json.isObject()) {
      throw wrongType(json, location, "an object with the keys " + String.join(", ", keys));
    }
    for (Map.Entry<String, JsonNode> property : json.properties()) {
      String key = property.getKey().toLowerCase(Locale.ROOT);
      if (!keys.contains(key)) {
        throw location.problem(
            "the key \"" + property.getKey() + "\" is not known",
            NameSuggestions.suggest(key, keys));
      }
      if (values.put(key, property.getValue()) != null) {
        throw location.problem("the key \"" + key + "\" appears twice", "Remove one of them.");
      }
    }
    values.values().removeIf(JsonNode::isNull);
  }

  @Nullable JsonNode get(String key) {
    return values.get(key);
  }

  JsonNode require(String key) {
    JsonNode value = values.get(key);
    if (value == null) {
      throw location.problem("the key \"" + key + "\" is missing", "Add it.");
    }
    return value;
  }

  String text(String key) {
    return text(require(key), location.inside(key));
  }

  @Nullable String optionalText(String key) {
    return values.containsKey(key) ? text(key) : null;
  }

  /** Whether the key has the value {@code other}, and not {@code usual} or none. */
  boolean chooses(String key, String usual, String other) {
    String value = optionalText(key);
    if (value != null && !value.equalsIgnoreCase(usual) && !value.equalsIgnoreCase(other)) {
      throw location
          .inside(key)
          .problem(
              "\"" + value + "\" is not known",
              NameSuggestions.suggest(value, List.of(usual, other)));
    }
    return other.equalsIgnoreCase(value);
  }

  List<JsonNode> list(String key) {
    JsonNode list = require(key);
    if (!list.isArray()) {
      throw wrongType(list, location.inside(key), "a list in [ ]");
    }
    List<JsonNode> items = new ArrayList<>();
    list.forEach(items::add);
    return items;
  }

  /** One name may stand for a list of one. */
  List<String> names(String key) {
    JsonNode names = values.get(key);
    if (names == null) {
      return List.of();
    }
    return (names.isTextual() ? List.of(names) : list(key))
        .stream().map(name -> text(name, location.inside(key))).distinct().toList();
  }

  /** An object whose keys are column names, in the order of the file. */
  Map<String, JsonNode> byColumn(String key) {
    Map<String, JsonNode> columns = new LinkedHashMap<>();
    JsonNode object = values.get(key);
    if (object != null) {
      if (!object.isObject()) {
        throw wrongType(object, location.inside(key), "an object whose keys are column names");
      }
      object.properties().forEach(column -> columns.put(column.getKey(), column.getValue()));
    }
    if (columns.containsKey("")) {
      throw location.inside(key).problem("a column's name is empty", "Name the column.");
    }
    return columns;
  }

  static String text(JsonNode json, MapperLocation location) {
    if (!json.isTextual()) {
      throw wrongType(json, location, "a text in double quotes");
    }
    if (json.textValue().isBlank()) {
      throw location.problem("the text is empty", "Fill it in, or remove the key.");
    }
    return json.textValue();
  }

  private static RuntimeException wrongType(JsonNode json, MapperLocation location, String wanted) {
    return location.problem(
        "a JSON " + json.getNodeType().name().toLowerCase(Locale.ROOT) + " does not belong here",
        "Write " + wanted + ".");
  }
}
