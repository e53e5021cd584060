package io.walhouse.standalone.status;

import static java.util.stream.Collectors.toMap;

import io.walhouse.sink.host.SinkStatus;
import java.util.List;
import java.util.Map;

/** The rows per second of each destination, between the last two samples. */
final class TableRates {
  private Map<String, Long> rows = Map.of();
  private long lastNanos = System.nanoTime();
  private Map<String, Long> rates = Map.of();

  synchronized void sample(List<SinkStatus.Written> destinations) {
    long now = System.nanoTime();
    Map<String, Long> totals =
        destinations.stream().collect(toMap(PipelineStatus::name, PipelineStatus::rows, Long::sum));
    rates =
        totals.entrySet().stream()
            .collect(
                toMap(
                    Map.Entry::getKey,
                    total ->
                        StatusHistory.rate(
                            total.getValue() - rows.getOrDefault(total.getKey(), 0L),
                            now - lastNanos)));
    rows = totals;
    lastNanos = now;
  }

  synchronized long of(String destination) {
    return rates.getOrDefault(destination, 0L);
  }
}
