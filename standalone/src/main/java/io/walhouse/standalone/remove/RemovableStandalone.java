package io.walhouse.standalone.remove;

import io.walhouse.source.SourceAdmin;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.StoredOffset;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.control.OfflineSourceControl;
import java.util.Optional;

/** A source of the standalone, whose offset is in ClickHouse. */
public final class RemovableStandalone implements RemovableSource {

  private final ConnectorSettings connector;
  private final OfflineSourceControl control;

  public RemovableStandalone(ProcessSettings pipeline) {
    connector = pipeline.postgres();
    control = new OfflineSourceControl(pipeline);
  }

  @Override
  public ConnectorSettings connector() {
    return connector;
  }

  @Override
  public void requireStoppable() {
    new SourceAdmin(new SourceConfig(connector.settings()))
        .requireIdleSlot(
            "Stop `walhouse run` first. If the source runs in Kafka Connect, add --connect.");
  }

  @Override
  public void stop() {}

  @Override
  public Optional<StoredOffset> offset() {
    return Optional.of(control.offset());
  }

  @Override
  public void forget(StoredOffset offset) {
    control.replace(offset.remainder().orElse(null));
  }

  @Override
  public String finish() {
    return "The next `walhouse run` is a first start.";
  }

  @Override
  public void close() {
    control.close();
  }
}
