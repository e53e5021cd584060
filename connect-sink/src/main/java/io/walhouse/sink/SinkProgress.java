package io.walhouse.sink;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.view.FrozenViews;
import io.walhouse.sink.write.StoredLinks;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Tells how far a sink has come with some source tables, for commands that run outside its process.
 */
public record SinkProgress(ClickHouseClient server, String sink, Predicate<TableOrigin> chosen) {

  /** Under Kafka Connect, the last record of each table that is in ClickHouse, by OID. */
  public Map<Long, RecordLink.Position> written() {
    return StoredLinks.reached(server, sink, chosen);
  }

  /** The OIDs of the tables with a view that shows earlier rows until a backfill ends. */
  public Set<Long> frozen() {
    return FrozenViews.sources(server).stream()
        .filter(chosen)
        .map(TableOrigin::id)
        .collect(toSet());
  }
}
