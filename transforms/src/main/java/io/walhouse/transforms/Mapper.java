package io.walhouse.transforms;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.config.NameSuggestions;
import io.walhouse.contract.config.UserJson;
import io.walhouse.contract.runtime.BoundedCache;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A loaded mapper.json: which tables go where, and with which columns. Whatever is wrong with it is
 * thrown as an {@link ActionableException}. Thread-safe.
 */
public final class Mapper {
  private static final Logger LOG = LoggerFactory.getLogger(Mapper.class);
  private static final Set<String> TRANSFORM_NAMES =
      Set.of(ApplyMapper.class.getName(), ApplyMapper.class.getSimpleName());

  private final List<MapperEntry> entries;
  private final Map<String, List<MapperEntry>> entriesByTable;
  private final Map<String, List<MapperTableName>> destinationsByTable;
  private final Map<MapperTableName, TableOrigin> firstMatches = new HashMap<>();
  private final BoundedCache<Shape, List<EntryPlan>> plans = BoundedCache.byIdentity();
  private final Function<Shape, List<EntryPlan>> planner = this::plan;

  Mapper(JsonNode json, String name, Path pluginsDir) {
    entries = MapperFile.entries(json, new MapperLocation(name), pluginsDir);
    entriesByTable = entries.stream().collect(groupingBy(entry -> entry.source().table()));
    destinationsByTable =
        entries.stream()
            .filter(entry -> entry.script() == null && !entry.isCatchAll())
            .map(MapperEntry::declaredDestination)
            .collect(groupingBy(MapperTableName::table));
  }

  public static Mapper load(Path file, Path pluginsDir) {
    return new Mapper(UserJson.read(file), file.toString(), pluginsDir);
  }

  /**
   * The mapper of a connector's {@link ApplyMapper}. Null when there is none, or when a predicate
   * lets records go around it.
   */
  public static @Nullable Mapper ofConnector(Map<String, String> connectorSettings) {
    ConfigDef chain =
        new ConfigDef().define("transforms", ConfigDef.Type.LIST, "", ConfigDef.Importance.LOW, "");
    AbstractConfig connector = new AbstractConfig(chain, connectorSettings, false);
    for (String alias : connector.getList("transforms")) {
      Map<String, Object> settings = connector.originalsWithPrefix("transforms." + alias + ".");
      if (TRANSFORM_NAMES.contains(String.valueOf(settings.get("type")).strip())
          && settings.get("predicate") == null) {
        return new MapperConfig(settings).mapper();
      }
    }
    return null;
  }

  public boolean maps(TableName table) {
    return hasCatchAll() || names(table);
  }

  /** Whether an entry other than {@code *} is for this table. */
  public boolean names(TableName table) {
    return !naming(table).isEmpty();
  }

  public boolean hasCatchAll() {
    return !catchAll().isEmpty();
  }

  private List<MapperEntry> naming(TableName table) {
    return entriesByTable.getOrDefault(table.name(), List.of()).stream()
        .filter(entry -> !entry.isCatchAll() && entry.source().matches(table))
        .toList();
  }

  private List<MapperEntry> catchAll() {
    return entriesByTable.getOrDefault(MapperTableName.ALL.table(), List.of()).stream()
        .filter(MapperEntry::isCatchAll)
        .toList();
  }

  /** As {@code table} or {@code database.table}. Those that a script chooses are not known. */
  public List<String> destinations(TableName table) {
    return bindings(table).stream()
        .map(TableMatch::entry)
        .filter(entry -> entry.script() == null)
        .map(entry -> entry.destinationOf(table).toString())
        .distinct()
        .toList();
  }

  /** The names that the table's entries read in {@code remap}. */
  public List<String> remapInputs(TableName table) {
    return bindings(table).stream()
        .flatMap(match -> Stream.ofNullable(match.entry().remap()))
        .flatMap(remap -> remap.values().stream())
        .flatMap(expression -> expression.columns().stream())
        .distinct()
        .toList();
  }

  /** Whether the entries name every destination, so that none depends on the table's name. */
  public boolean namesDestinations(TableName table) {
    return bindings(table).stream()
        .map(TableMatch::entry)
        .allMatch(entry -> entry.script() == null && entry.destination() != null);
  }

  /** Whether the table shares a destination, whose columns then follow no single source. */
  public boolean sharesDestination(TableName table) {
    return bindings(table).stream().anyMatch(match -> match.label() != null);
  }

  /** Whether any destination may depend on this column. */
  public boolean reads(TableName table, String column) {
    return bindings(table).stream().anyMatch(match -> match.entry().reads(column));
  }

  /** Whether an entry that keeps history reads this column. */
  public boolean keepsHistory(TableName table, String column) {
    return bindings(table).stream()
        .map(TableMatch::entry)
        .anyMatch(entry -> entry.keepsHistory() && entry.reads(column));
  }

  /**
   * A hash of all that decides the table's destinations and their content. It is empty, as without
   * a mapper, for a table that passes unchanged.
   */
  public String digest(TableName table) {
    if (hasCatchAll()
        && bindings(table).stream().allMatch(match -> match.entry().changesNothing())) {
      return "";
    }
    return StableHash.of(
        bindings(table).stream()
            .map(match -> match.describe(table))
            .sorted()
            .collect(joining())
            .getBytes(UTF_8));
  }

  /** Checks that every entry names exactly one of these tables. */
  public void check(Collection<TableName> tablesOfTheDatabase) {
    for (ActionableException problem : problems(tablesOfTheDatabase)) {
      throw problem;
    }
  }

  /** One for each entry that does not name exactly one of these tables. */
  public List<ActionableException> problems(Collection<TableName> tablesOfTheDatabase) {
    List<ActionableException> problems = new ArrayList<>();
    for (MapperEntry entry : entries.stream().filter(any -> !any.isCatchAll()).toList()) {
      MapperTableName source = entry.source();
      List<TableName> matches =
          tablesOfTheDatabase.stream().filter(source::matches).distinct().toList();
      if (matches.size() > 1) {
        problems.add(ambiguous(entry, matches));
      }
      if (matches.isEmpty()) {
        List<String> known =
            tablesOfTheDatabase.stream()
                .map(
                    t ->
                        source.qualifier() == null
                            ? new MapperTableName(null, t.name())
                            : MapperTableName.of(t))
                .map(MapperTableName::toString)
                .sorted()
                .toList();
        problems.add(
            entry
                .location()
                .problem(
                    "the database has no table " + source,
                    NameSuggestions.suggest(source.toString(), known)));
      }
    }
    return problems;
  }

  /** Checks the entries of a table against its columns. */
  public synchronized void check(Shape shape) {
    plans.get(shape, planner).forEach(EntryPlan::checkHistory);
  }

  /** One shape for each entry of the table. That of a scripted entry has no table or columns. */
  public synchronized List<Shape> map(Shape shape) {
    return plans.get(shape, planner).stream().map(EntryPlan::shape).toList();
  }

  /** For each shape of {@link #map(Shape)}, what gives each of its columns its value. */
  public synchronized List<List<RemapExpression>> expressions(Shape shape) {
    return plans.get(shape, planner).stream()
        .map(
            plan ->
                plan instanceof ColumnPlan columns
                    ? columns.expressions()
                    : List.<RemapExpression>of())
        .toList();
  }

  /** In the order of the entries; empty for a table that has none. */
  public synchronized List<Change> map(Change change) {
    List<EntryPlan> found = plans.get(change.shape(), planner);
    if (found.size() == 1) {
      return found.get(0).map(change);
    }
    List<Change> mapped = new ArrayList<>(found.size());
    for (EntryPlan plan : found) {
      mapped.addAll(plan.map(change));
    }
    return mapped;
  }

  private List<EntryPlan> plan(Shape shape) {
    TableOrigin origin = shape.origin();
    if (!shape.route().equals(Route.DEFAULT)) {
      throw new ActionableException(
          "The records of " + origin.table() + " have been through a mapper already.",
          "Use ApplyMapper on the source or on the sink, not on both.");
    }
    TableName alias = origin.alias();
    List<TableMatch> bindings =
        bindings(alias == null || names(origin.table()) || !names(alias) ? origin.table() : alias);
    if (bindings.isEmpty()) {
      LOG.info("The mapper has no entry for {}, so its changes are left out", origin.table());
    }
    bindings.stream()
        .map(TableMatch::entry)
        .filter(entry -> !entry.isCatchAll())
        .forEach(entry -> checkOneSchema(entry, origin));
    return bindings.stream().map(match -> match.plan(shape)).toList();
  }

  /**
   * Refuses a bare table name that matches two schemas. On the sink's side there is no list of
   * tables, so only the records show that.
   */
  private void checkOneSchema(MapperEntry entry, TableOrigin origin) {
    TableOrigin first = firstMatches.computeIfAbsent(entry.source(), name -> origin);
    boolean moved = origin.id() != 0 && origin.id() == first.id();
    if (entry.source().qualifier() == null
        && !moved
        && !first.table().schema().equals(origin.table().schema())) {
      throw ambiguous(entry, List.of(first.table(), origin.table()));
    }
  }

  private List<TableMatch> bindings(TableName table) {
    if (!names(table)) {
      return catchAll().stream().map(entry -> new TableMatch(entry, null, null)).toList();
    }
    List<TableMatch> bindings = new ArrayList<>();
    Map<Object, Integer> seen = new HashMap<>();
    for (MapperEntry entry : naming(table)) {
      Script script = entry.script();
      Object target = script == null ? entry.declaredDestination() : script.name();
      int nth = seen.merge(target, 1, Integer::sum);
      String label =
          MapperTableName.of(table)
              + (script == null ? "" : "#" + target)
              + (nth == 1 ? "" : "#" + nth);
      bindings.add(
          script != null ? new TableMatch(entry, label, null) : binding(entry, table, label));
    }
    return bindings;
  }

  /** Whether {@code orders} is {@code analytics.orders} depends on the sink's database. */
  private TableMatch binding(MapperEntry entry, TableName table, String label) {
    MapperTableName own = entry.declaredDestination();
    List<MapperTableName> namesakes = requireNonNull(destinationsByTable.get(own.table()));
    if (Collections.frequency(namesakes, own) > 1) {
      return new TableMatch(entry, label, null);
    }
    MapperTableName bare = new MapperTableName(null, own.table());
    List<String> databases =
        namesakes.stream()
            .filter(other -> own.equals(bare) || other.equals(own))
            .map(MapperTableName::qualifier)
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    if (databases.isEmpty() || !namesakes.contains(bare)) {
      return new TableMatch(entry, null, null);
    }
    boolean twice =
        !own.equals(bare)
            && naming(table).stream().anyMatch(other -> other.declaredDestination().equals(bare));
    return new TableMatch(entry, twice ? label + "#" + own.qualifier() : label, databases);
  }

  private static ActionableException ambiguous(MapperEntry entry, List<TableName> tables) {
    return entry
        .location()
        .problem(
            "the name is in several schemas: "
                + tables.stream()
                    .map(table -> MapperTableName.of(table).toString())
                    .collect(joining(", ")),
            "Write source_table as schema.table.");
  }
}
