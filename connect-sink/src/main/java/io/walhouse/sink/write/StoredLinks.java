package io.walhouse.sink.write;

import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.sink.client.ClickHouseClient;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Reads from ClickHouse how far a sink has come, for commands that run outside its process. */
public final class StoredLinks {

  private StoredLinks() {}

  /**
   * The last record that the sink has written of each chosen table, by OID. A position is stored
   * once every destination has all records up to it, so the highest counts.
   */
  public static Map<Long, RecordLink.Position> reached(
      ClickHouseClient server, String sink, Predicate<TableOrigin> chosen) {
    return new LinksTable(server)
        .read().values().stream()
            .filter(link -> link.sink().equals(sink) && chosen.test(link.origin()))
            .collect(
                Collectors.toMap(
                    link -> link.origin().id(),
                    LinkPosition::position,
                    (one, other) -> one.isAfter(other) ? one : other));
  }
}
