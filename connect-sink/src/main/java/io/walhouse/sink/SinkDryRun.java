package io.walhouse.sink;

import io.walhouse.contract.Shape;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.migrate.MigrationPreview;

/** Tells what the sink would do with a shape, and changes nothing. */
public final class SinkDryRun {
  private SinkDryRun() {}

  /**
   * Plans the destination for a shape of Walhouse's source, as the mapper leaves it. Throws the
   * error that the sink would stop with.
   */
  public static MigrationPreview preview(ClickHouseClient server, Shape shape) {
    MigrationPreview preview = MigrationPreview.of(server, shape, true);
    RowFormat.check(preview.layout());
    return preview;
  }

  /**
   * Whether the user has a grant such as {@code INSERT ON db.*}. A server that is too old to tell
   * counts as yes.
   */
  public static boolean isGranted(ClickHouseClient server, String grant) {
    try {
      return server.query("CHECK GRANT " + grant).get(0).get(0).equals("1");
    } catch (RequestRefusedException e) {
      if (e.reason() != RequestRefusedException.Reason.UNKNOWN) {
        throw e;
      }
      return true;
    }
  }
}
