package io.walhouse.sink.write;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.write.LinkPosition.State;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports the destinations that lack changes, under a host that cannot ask for a backfill. The sink
 * first keeps reading, to find other such tables and a backfill that is under way. It then reports
 * all of them at once: as held, or by failing the task. Only the host's thread uses this.
 */
final class MissingRecords {
  private static final Logger LOG = LoggerFactory.getLogger(MissingRecords.class);
  private static final long CHECK_INTERVAL_MILLIS = 250;

  private final LinkTracker links;
  private final StatusReporter reporter;
  private final ShellCommands commands;
  private final String sink;
  private final Set<String> searched = new HashSet<>();
  private @Nullable BackfillSearch search;
  private volatile List<TableHold> holds = List.of();
  private long lastCheck = SenderPool.now();

  MissingRecords(LinkTracker links, StatusReporter reporter, ShellCommands commands, String sink) {
    this.links = links;
    this.reporter = reporter;
    this.commands = commands;
    this.sink = sink;
  }

  void saw(SinkRecord record) {
    if (search != null) {
      search.saw(record);
    }
  }

  /** Extends the search while records that could hold a backfill are waiting. */
  void extend() {
    if (search != null) {
      search.extend();
    }
  }

  /** Whether a gap in one of these partitions has waited long enough for its backfill. */
  boolean areOverdue(Set<TopicPartition> assignment) {
    if (SenderPool.now() - lastCheck < CHECK_INTERVAL_MILLIS) {
      return false;
    }
    lastCheck = SenderPool.now();
    Set<String> own = own(assignment).stream().map(MissingRecords::name).collect(toSet());
    if (!searched.equals(own)) {
      holds =
          holds.stream()
              .filter(
                  hold ->
                      own(assignment).stream()
                          .anyMatch(origin -> origin.table().equals(hold.table())))
              .toList();
    }
    if (own.isEmpty()) {
      search = null;
    } else if (search == null || !searched.containsAll(own)) {
      search = new BackfillSearch();
    }
    searched.clear();
    searched.addAll(own);
    return search != null && search.isOver() && holds.size() < own.size();
  }

  /** Shows the tables as held until their backfill begins. Their new changes are still written. */
  void hold(ActionableException gap, Set<TopicPartition> assignment) {
    LOG.error("{}", gap.getMessage());
    Map<String, TableHold> byName = new TreeMap<>();
    own(assignment)
        .forEach(
            origin ->
                byName.put(name(origin), holdOf(origin, commands, System.currentTimeMillis())));
    holds = List.copyOf(byName.values());
  }

  /** For any thread. */
  List<TableHold> holds() {
    return holds;
  }

  static TableHold holdOf(TableOrigin origin, ShellCommands commands, long sinceMillis) {
    ActionableException gap = gap(List.of(origin), commands);
    return new TableHold(origin.table(), null, gap.what(), gap.fix(), null, sinceMillis, 0);
  }

  /**
   * The error, which names the tables of all tasks. A dropped destination is stored as a gap here,
   * so that the next start fails too, even if its table is idle.
   */
  @Nullable ActionableException report(Set<TopicPartition> assignment) {
    List<TableOrigin> tables = own(assignment);
    if (tables.isEmpty()) {
      return null;
    }
    for (TableOrigin origin : reporter.incomplete()) {
      links
          .find(reached -> isOurs(reached, State.WHOLE) && reached.origin().isSameTable(origin))
          .forEach((key, reached) -> links.writeAtOnce(key, reached.broken()));
    }
    for (LinkPosition reached : links.find(any -> isOurs(any, State.BROKEN)).values()) {
      commands.learn(reached.origin(), reached.source());
      tables.add(reached.origin());
    }
    return gap(tables, commands);
  }

  private static ActionableException gap(List<TableOrigin> tables, ShellCommands commands) {
    return new ActionableException(
        "ClickHouse has not received all changes of %s: records were lost in Kafka, a destination is new or was dropped, or ClickHouse was restored."
            .formatted(
                tables.stream()
                    .map(origin -> origin.table().toString())
                    .distinct()
                    .sorted()
                    .collect(joining(", "))),
        "Run %s. If you compact or filter these topics on purpose, also raise offsets.max.jump on the sink."
            .formatted(commands.backfill(tables)));
  }

  private List<TableOrigin> own(Set<TopicPartition> assignment) {
    Set<String> topics = assignment.stream().map(TopicPartition::topic).collect(toSet());
    List<TableOrigin> own = new ArrayList<>();
    links
        .find(reached -> isOurs(reached, State.BROKEN) && topics.contains(reached.topic()))
        .values()
        .forEach(reached -> own.add(reached.origin()));
    for (TableOrigin origin : reporter.incomplete()) {
      Collection<LinkPosition> known =
          links
              .find(reached -> reached.sink().equals(sink) && reached.origin().isSameTable(origin))
              .values();
      if (known.isEmpty() || known.stream().anyMatch(reached -> topics.contains(reached.topic()))) {
        own.add(origin);
      }
    }
    return own;
  }

  private boolean isOurs(LinkPosition reached, State state) {
    return reached.state() == state && reached.sink().equals(sink);
  }

  private static String name(TableOrigin origin) {
    return ShellCommands.pipeline(origin) + " " + origin.table();
  }
}
