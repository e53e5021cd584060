package io.walhouse.sink.write;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.encode.EncodingOptions;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.types.DateRange;
import org.jspecify.annotations.Nullable;

/** Makes row formats by the settings and by what the server can store. */
final class RowFormatFactory {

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

      known = new EncodingOptions(DateRange.of(server), config.timeUnit(), config.decimals());
      options = known;
    }
    return new RowFormat(layout, known, use);
  }
}
