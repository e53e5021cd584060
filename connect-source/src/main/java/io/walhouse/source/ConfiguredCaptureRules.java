package io.walhouse.source;

import io.debezium.config.CommonConnectorConfig;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.relational.Column;
import io.debezium.relational.TableId;
import io.debezium.relational.ValueConverter;
import io.debezium.relational.mapping.ColumnMappers;
import io.debezium.spi.topic.TopicNamingStrategy;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.config.TableErrors;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.transforms.Mapper;
import java.sql.Types;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules that Debezium's filters, masks and topic naming make, together with the mapper. */
final class ConfiguredCaptureRules implements CaptureRules {
  private final SourceConfig config;
  private final PostgresConnectorConfig debezium;
  private final @Nullable Mapper mapper;
  private final ColumnMappers masks;
  private final TopicNamingStrategy<TableId> topics;

  ConfiguredCaptureRules(SourceConfig config, @Nullable Mapper mapper) {
    this.config = config;
    this.debezium = config.debezium();
    this.mapper = mapper;
    masks = ColumnMappers.create(debezium);
    topics = topics(debezium);
  }

  @SuppressWarnings("unchecked")
  static TopicNamingStrategy<TableId> topics(PostgresConnectorConfig debezium) {
    return debezium.getTopicNamingStrategy(CommonConnectorConfig.TOPIC_NAMING_STRATEGY);
  }

  @Override
  public String publication() {
    return config.getString(SourceSettings.PUBLICATION);
  }

  @Override
  public boolean managesPublication() {
    return !config.getString(SourceSettings.PUBLICATION_MODE).equalsIgnoreCase("disabled");
  }

  @Override
  public TableErrors tableErrors() {
    return TableErrors.of(config.getString(TableErrors.KEY));
  }

  @Override
  public boolean names(TableName table) {
    return wants(table)
        && (config.getString(SourceSettings.TABLES) != null
            || (mapper != null && mapper.names(table)));
  }

  @Override
  public boolean takesOtherTables() {
    return config.getString(SourceSettings.TABLES) == null
        && (mapper == null || mapper.hasCatchAll());
  }

  @Override
  public boolean wants(TableName table) {
    return debezium.getTableFilters().dataCollectionFilter().isIncluded(id(table))
        && (mapper == null || mapper.maps(table));
  }

  @Override
  public void check(Collection<TableName> tables) {
    if (mapper != null) {
      mapper.check(tables);
    }
  }

  @Override
  public Optional<ActionableException> historyProblem(Shape shape) {
    if (mapper == null || mapper.map(shape).isEmpty()) {
      return Optional.empty();
    }
    try {
      mapper.check(shape);
      return Optional.empty();
    } catch (ActionableException e) {
      return Optional.of(e);
    }
  }

  @Override
  public boolean keepsHistory(TableName table, String column) {
    return mapper != null && mapper.keepsHistory(table, column);
  }

  @Override
  public Optional<ActionableException> problemWithoutBackfill(Shape shape) {
    return mapper == null
        ? Optional.empty()
        : mapper.map(shape).stream()
            .flatMap(mapped -> Stream.ofNullable(mapped.problemWithoutCopy()))
            .findFirst();
  }

  @Override
  public String mapping(TableName table) {
    return mapper == null ? "" : mapper.digest(table);
  }

  @Override
  public List<String> destinations(TableName table) {
    return mapper == null ? List.of(table.defaultDestination()) : mapper.destinations(table);
  }

  @Override
  public boolean namesDestinations(TableName table) {
    return mapper != null && mapper.namesDestinations(table);
  }

  @Override
  public boolean sharesDestination(TableName table) {
    return mapper != null && mapper.sharesDestination(table);
  }

  @Override
  public boolean reads(TableName table, String column) {
    return mapper == null || mapper.reads(table, column);
  }

  @Override
  public boolean shows(Shape shape, TableName table, String column) {
    return mapper == null
        || (mapper.reads(table, column)
            && mapper.map(shape).stream().noneMatch(mapped -> mapped.route().scripted()));
  }

  @Override
  public boolean hides(TableName table, String column) {
    return config.getString(SourceSettings.COLUMNS) == null && excludes(List.of(table), column);
  }

  @Override
  public boolean excludes(List<TableName> names, String column) {
    Predicate<TableName> passes =
        table -> debezium.getColumnFilter().matches(null, table.schema(), table.name(), column);
    return config.getString(SourceSettings.COLUMNS) != null
        ? names.stream().noneMatch(passes)
        : !names.stream().allMatch(passes);
  }

  @Override
  public @Nullable UnaryOperator<String> mask(TableName table, String column, int length) {
    ValueConverter mask =
        masks.mappingConverterFor(
            id(table),
            Column.editor()
                .name(column)
                .type("varchar")
                .jdbcType(Types.VARCHAR)
                .length(Math.max(length, Column.UNSET_INT_VALUE))
                .create());
    return mask == null ? null : text -> (String) mask.convert(text);
  }

  @Override
  public String columnRules() {
    return Integer.toHexString(config.originalsWithPrefix("column.").hashCode());
  }

  @Override
  public TableOrigin origin(TableName table, long oid, @Nullable TableName alias) {
    return new TableOrigin(
        debezium.getLogicalName(), debezium.databaseName(), table, oid, alias, null);
  }

  @Override
  public String topic(TableName table) {
    return topics.dataChangeTopic(id(table));
  }

  private static TableId id(TableName table) {
    return new TableId(null, table.schema(), table.name());
  }
}
