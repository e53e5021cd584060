package io.walhouse.sink.write;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;

import io.walhouse.contract.TableOrigin;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Writes the commands that an error message asks for, quoted so that they can be pasted into a
 * shell.
 */
final class ShellCommands {
  private final Map<String, String> connectors = new ConcurrentHashMap<>();

  /** Learns which connector a table comes from. */
  void learn(TableOrigin origin, String connector) {
    connectors.put(pipeline(origin), connector);
  }

  /** One command for each source. */
  String backfill(Collection<TableOrigin> tables) {
    return tables.stream()
        .collect(
            groupingBy(
                this::address,
                TreeMap::new,
                mapping(origin -> word(origin.table().toString()), toCollection(TreeSet::new))))
        .entrySet()
        .stream()
        .map(
            source ->
                "`walhouse backfill "
                    + String.join(" ", source.getValue())
                    + " "
                    + source.getKey()
                    + "`")
        .collect(joining(" and "));
  }

  /** The command for the standalone. */
  static String localBackfill(TableOrigin table) {
    return "`walhouse backfill " + word(table.table().toString()) + "`";
  }

  /** The options that name the source of a table. */
  String address(TableOrigin origin) {
    String connector = connectors.getOrDefault(pipeline(origin), "");
    return "--connect URL" + (connector.isEmpty() ? "" : " --connector " + word(connector));
  }

  static String pipeline(TableOrigin origin) {
    return origin.server() + " " + origin.database();
  }

  private static String word(String text) {
    return text.matches("[\\p{L}\\p{N}_.-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
