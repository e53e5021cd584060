package io.walhouse.sink;

import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.sink.client.ClickHouse;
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
}
