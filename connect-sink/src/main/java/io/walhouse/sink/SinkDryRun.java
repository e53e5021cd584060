package io.walhouse.sink;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.migrate.MigrationPreview;

/** Tells what the sink would do with a shape, and changes nothing. */
public final class SinkDryRun {
  private SinkDryRun() {}

  /**
   * For a shape of Walhouse's source, after the mapper. Throws the {@link ActionableException} that
   * the sink would stop with.
   */
  public static MigrationPreview preview(ClickHouseClient server, Shape shape) {
    MigrationPreview preview = MigrationPreview.of(server, shape, true);
    RowFormat.check(preview.layout());
    return preview;
  }

  /** For a grant such as {@code INSERT ON db.*}. True also on a server too old to tell. */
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
