package io.walhouse.sink;

import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Refusal;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.table.Preview;

/** Tells what the sink would do with a shape, and changes nothing. */
public final class Inspector {
  private Inspector() {}

  /**
   * For a shape of Walhouse's source, after the mapper. Throws the {@link Problem} that the sink
   * would stop with.
   */
  public static Preview preview(ClickHouse server, Shape shape) {
    Preview preview = Preview.of(server, shape, true);
    RowFormat.check(preview.layout());
    return preview;
  }

  /** For a grant such as {@code INSERT ON db.*}. True also on a server too old to tell. */
  public static boolean isGranted(ClickHouse server, String grant) {
    try {
      return server.query("CHECK GRANT " + grant).get(0).get(0).equals("1");
    } catch (Refusal e) {
      if (e.reason() != Refusal.Reason.UNKNOWN) {
        throw e;
      }
      return true;
    }
  }
}
