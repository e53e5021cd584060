package io.walhouse.contract.config;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Json;
import io.walhouse.contract.TableName;
import java.util.stream.Stream;

/** Words a fix that needs a change to the mapper, so that it also works for a user who has none. */
public final class MapperAdvice {
  private MapperAdvice() {}

  /**
   * {@code member} is JSON, such as {@code "types": {"price": "String"}}. Without the second entry,
   * a new mapper would end all other tables.
   */
  public static String addEntry(TableName table, String member) {
    String name =
        Stream.of(table.schema(), table.name())
            .filter(part -> !part.isEmpty())
            .map(MapperAdvice::quoted)
            .collect(joining("."));
    return "Add %s to the table's entry in the mapper. If you have no mapper, save this as mapper.json: {\"data\": [{\"source_table\": %s, %1$s}, {\"source_table\": \"*\"}]}"
        .formatted(member, Json.write(name));
  }

  private static String quoted(String part) {
    return part.matches("[^.\"]+") && part.equals(part.strip())
        ? part
        : '"' + part.replace("\"", "\"\"") + '"';
  }
}
