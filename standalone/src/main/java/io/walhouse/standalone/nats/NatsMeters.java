package io.walhouse.standalone.nats;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingDouble;

import io.walhouse.source.nats.SubjectStatus;
import io.walhouse.standalone.embedded.EmbeddedPipeline;
import io.walhouse.standalone.metrics.MeterCollector;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * NatsToCh's three metrics, and the drops. Its counters are gauges here, because a counter's name
 * would get {@code _total} added.
 */
public final class NatsMeters {
  private NatsMeters() {}

  public static void write(List<EmbeddedPipeline> pipelines, MeterCollector meters) {
    List<SubjectStatus> all =
        pipelines.stream()
            .flatMap(pipeline -> Stream.ofNullable(pipeline.nats()))
            .flatMap(task -> task.status().stream())
            .toList();
    sums(all, SubjectStatus::subject, SubjectStatus::received)
        .forEach(
            (name, sum) -> meters.gauge("messages_got", "Messages received", sum, "name", name));
    sums(all, SubjectStatus::table, SubjectStatus::confirmed)
        .forEach(
            (table, sum) ->
                meters.gauge(
                    "messages_inserted", "Messages stored in ClickHouse", sum, "table", table));
    sums(all, SubjectStatus::subject, SubjectStatus::held)
        .forEach(
            (name, sum) ->
                meters.gauge("messages_queue", "Messages not yet stored", sum, "queue", name));
    sums(all, SubjectStatus::subject, SubjectStatus::dropped)
        .forEach(
            (name, sum) ->
                meters.counter(
                    "walhouse_nats_dropped",
                    "Core NATS messages that found the buffer full",
                    sum,
                    "name",
                    name));
  }

  private static Map<String, Double> sums(
      List<SubjectStatus> all,
      Function<SubjectStatus, String> label,
      ToLongFunction<SubjectStatus> count) {
    return all.stream()
        .collect(groupingBy(label, summingDouble(one -> (double) count.applyAsLong(one))));
  }
}
