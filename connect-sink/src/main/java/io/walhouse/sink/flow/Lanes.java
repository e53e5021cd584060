package io.walhouse.sink.flow;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Shape;
import io.walhouse.sink.SinkConfig;
import io.walhouse.sink.SinkStatus;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Unavailable;
import io.walhouse.sink.table.Catalog;
import io.walhouse.sink.table.Destination;
import io.walhouse.sink.table.States;
import io.walhouse.sink.table.Survey;
import io.walhouse.sink.table.Target;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** One lane for each destination, and the watch for tables that change behind the sink's back. */
final class Lanes {
  private static final long AUDIT_MILLIS = 3000;

  private final ClickHouse server;
  private final States states;
  private final Survey survey;
  private final Senders senders;
  private final Pacing pacing;
  private final Journal journal;

  /** A worker cannot ask for a copy. Whoever has emptied a table is likely to start one soon. */
  private final Duration emptiedGrace;

  private final Map<Target, Lane> lanes = new ConcurrentHashMap<>();

  Lanes(ClickHouse server, Senders senders, SinkConfig config, Journal journal) {
    this.server = server;
    this.senders = senders;
    pacing = Pacing.of(config);
    this.journal = journal;
    emptiedGrace = config.isInWorker() ? Duration.ofMinutes(1) : Duration.ZERO;
    states = new States(server);
    survey = new Survey(server);
    scheduleAudit();
  }

  Lane of(Target target) {
    return lanes.computeIfAbsent(
        target,
        any ->
            new Lane(
                new Destination(server, states, survey, journal, target),
                senders,
                pacing,
                journal));
  }

  Lane of(Shape shape) {
    return of(Target.of(shape, server.database()));
  }

  /** Stands for work that is about no one table. */
  static Target everything(ClickHouse server) {
    return new Target(server.database(), "");
  }

  /** The lane in which to find out where a script has written. */
  Lane forLookups() {
    return of(everything(server));
  }

  List<Lane> scripted(Shape shape) {
    return states.scripted(shape).stream().map(this::of).toList();
  }

  void flush() {
    lanes.values().forEach(Lane::flush);
  }

  void expectTables() {
    survey.restart();
  }

  void forgetShapes() {
    lanes.values().forEach(lane -> lane.destination().forgetShapes());
  }

  boolean areSettled() {
    return lanes.values().stream().allMatch(Lane::isSettled);
  }

  List<SinkStatus.Written> written() {
    return lanes.entrySet().stream()
        .filter(lane -> !lane.getKey().table().isEmpty())
        .sorted(Comparator.comparing(lane -> lane.getKey().toString()))
        .map(lane -> lane.getValue().tally().snapshot(lane.getKey()))
        .toList();
  }

  private void scheduleAudit() {
    var unused = senders.schedule(this::audit, AUDIT_MILLIS);
  }

  /**
   * An insert does not notice a table that was dropped and created again, and an idle table has
   * none.
   */
  private void audit() {
    Target all = everything(server);
    try {
      Set<String> databases = lanes.keySet().stream().map(Target::database).collect(toSet());
      Map<Target, Catalog.Glance> tables =
          databases.isEmpty() ? Map.of() : new Catalog(server).glances(databases);
      lanes.forEach(
          (target, lane) -> {
            Destination destination = lane.destination();
            Catalog.Glance table = tables.get(target);
            if (destination.stamp().isEmpty() || lane.isPreparing()) {
              return;
            }
            if (table == null || !table.stamp().equals(destination.stamp())) {
              lane.prepare(destination::inspect, null);
            } else if (destination.mayBeEmptied(table.rows())) {
              lane.prepare(() -> destination.checkEmptied(emptiedGrace), null);
            }
          });
      journal.succeeded(all);
    } catch (Unavailable e) {
      journal.retrying(all, e);
    }
    scheduleAudit();
  }
}
