package io.walhouse.sink.flow;

import io.walhouse.sink.SinkConfig;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.encode.Conventions;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.table.Layout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes row formats by the settings and by what the server can store. */
final class Formats {
  /** An older server shows the first and last day of its own range in place of these. */
  private static final String WIDEST =
      "SELECT toString(day), toString(time) FROM format(RowBinary, 'day Date32, time DateTime64(0, \\'UTC\\')', unhex('5805F5FF7F41F4FF3A000000'))";

  private final ClickHouse server;
  private final SinkConfig config;
  private volatile @Nullable Conventions conventions;

  Formats(ClickHouse server, SinkConfig config) {
    this.server = server;
    this.config = config;
  }

  ClickHouse server() {
    return server;
  }

  RowFormat of(Layout layout, RowFormat.Use use) {
    Conventions known = conventions;
    if (known == null) {
      boolean allYears =
          server.query(WIDEST).get(0).equals(List.of("0000-01-01", "9999-12-31 23:59:59"));
      known = new Conventions(allYears, config.timeUnit(), config.decimals());
      conventions = known;
    }
    return new RowFormat(layout, known, use);
  }
}
