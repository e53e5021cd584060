package io.walhouse.sink.write;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.encode.EncodingOptions;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.layout.TableLayout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes row formats by the settings and by what the server can store. */
final class RowFormatFactory {
  /** An older server shows the first and last day of its own range in place of these. */
  private static final String WIDEST =
      "SELECT toString(day), toString(time) FROM format(RowBinary, 'day Date32, time DateTime64(0, \\'UTC\\')', unhex('5805F5FF7F41F4FF3A000000'))";

  private final ClickHouseClient server;
  private final SinkConfig config;
  private volatile @Nullable EncodingOptions options;

  RowFormatFactory(ClickHouseClient server, SinkConfig config) {
    this.server = server;
    this.config = config;
  }

  ClickHouseClient server() {
    return server;
  }

  RowFormat of(TableLayout layout, RowFormat.Use use) {
    EncodingOptions known = options;
    if (known == null) {
      boolean allYears =
          server.query(WIDEST).get(0).equals(List.of("0000-01-01", "9999-12-31 23:59:59"));
      known = new EncodingOptions(allYears, config.timeUnit(), config.decimals());
      options = known;
    }
    return new RowFormat(layout, known, use);
  }
}
