package io.walhouse.sink.table;

import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Refusal;
import java.util.Optional;

/**
 * Has ClickHouse sync an insert before it answers. By default it does not, so a power cut could
 * take rows whose offset has been stored.
 */
final class Durability {
  static final String SETTING = "fsync_after_insert";
  static final String SETTINGS = SETTING + " = 1, fsync_part_directory = 1";

  private Durability() {}

  /**
   * Returns a warning if the table stays as it is. One that has the setting, with any value, is
   * left alone.
   */
  static Optional<String> ensure(ClickHouse server, Table table) {
    if (!table.has(Table.Trait.UNSYNCED)) {
      return Optional.empty();
    }
    String sql = "ALTER TABLE " + table.name().quoted() + " MODIFY SETTING " + SETTINGS;
    try {
      server.execute(sql);
      return Optional.empty();
    } catch (Refusal e) {
      return Optional.of(
          "A power cut can take the newest rows. %s Run: %s".formatted(e.what(), sql));
    }
  }
}
