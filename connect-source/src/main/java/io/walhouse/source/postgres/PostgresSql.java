package io.walhouse.source.postgres;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.TableName;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Quoting, for sessions that have {@code standard_conforming_strings} on. */
public final class PostgresSql {
  private PostgresSql() {}

  public static String name(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  public static String name(TableName table) {
    return table.quoted();
  }

  public static String names(List<String> names) {
    return names.stream().map(PostgresSql::name).collect(joining(", "));
  }

  public static String literal(@Nullable String text) {
    return text == null ? "NULL" : "'" + text.replace("'", "''") + "'";
  }

  /** Makes the transaction time out long before a deadlock is looked for. */
  public static String yieldLocks() {
    return "SELECT set_config('lock_timeout', least(100, extract(epoch FROM current_setting('deadlock_timeout')::interval) * 250 + 1)::int::text, true)";
  }

  public static String oids(Collection<Long> oids) {
    return oids.stream().map(String::valueOf).collect(joining(",", "'{", "}'::oid[]"));
  }
}
