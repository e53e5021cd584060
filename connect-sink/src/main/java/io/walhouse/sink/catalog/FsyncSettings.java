package io.walhouse.sink.catalog;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import java.util.Optional;

/**
 * Has ClickHouse sync an insert before it answers. By default it does not, so a power cut could
 * take rows whose offset has been stored.
 */
public final class FsyncSettings {
  static final String SETTING = "fsync_after_insert";
  public static final String SETTINGS = SETTING + " = 1, fsync_part_directory = 1";

  private FsyncSettings() {}

  /**
   * Returns a warning if the table stays as it is. One that has the setting, with any value, is
   * left alone.
   */
  public static Optional<String> ensure(ClickHouseClient server, ClickHouseTable table) {
    if (!table.has(ClickHouseTable.Trait.UNSYNCED)) {
      return Optional.empty();
    }
    String sql = "ALTER TABLE " + table.name().quoted() + " MODIFY SETTING " + SETTINGS;
    try {
      server.execute(sql);
      return Optional.empty();
    } catch (RequestRefusedException e) {
      return Optional.of(
          "A power cut can take the newest rows. %s Run: %s".formatted(e.what(), sql));
    }
  }
}
