package io.walhouse.source.api;

import io.walhouse.contract.TableName;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The replicated tables that a {@link SourceCommand} is for. They are chosen when it is applied.
 */
public sealed interface TableSelection {

  /** Every replicated table. */
  record All() implements TableSelection {}

  /** New jobs are numbered in this order. */
  record ByOid(List<Long> oids) implements TableSelection {}

  /** The tables that have this name now, or that the settings know by it. */
  record ByName(TableName name) implements TableSelection {}

  /** The tables whose whole {@code schema.table} matches one of the patterns. */
  record ByPattern(List<Pattern> patterns) implements TableSelection {}
}
