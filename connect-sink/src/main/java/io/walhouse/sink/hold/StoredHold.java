package io.walhouse.sink.hold;

import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableHold;
import io.walhouse.sink.catalog.ClickHouseTableName;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One destination that takes no changes from one partition. This is stored as JSON.
 *
 * @param id also names the {@link BacklogTable}
 * @param shape that of the first change that was refused
 * @param refusedVersion the highest version among the refused changes, which the backlog must reach
 *     before it is tried
 */
public record StoredHold(
    String id,
    String sink,
    String topic,
    int partition,
    ClickHouseTableName destination,
    Shape shape,
    long sinceMillis,
    String refusedVersion,
    Status status) {

  /**
   * What changes while a table is held.
   *
   * @param replayed the number of the last entry of the backlog that the destination has
   * @param waiting how many entries follow that one
   * @param revision rises with each change, and the highest is the true one
   */
  public record Status(
      String what,
      String fix,
      @Nullable String row,
      long replayed,
      long waiting,
      boolean released,
      long revision) {}

  public StoredHold with(Status other) {
    return new StoredHold(
        id, sink, topic, partition, destination, shape, sinceMillis, refusedVersion, other);
  }

  public StoredHold withRefused(RowVersion version) {
    return new StoredHold(
        id, sink, topic, partition, destination, shape, sinceMillis, version.toString(), status);
  }

  public TopicPartition topicPartition() {
    return new TopicPartition(topic, partition);
  }

  public TableHold report(long waiting) {
    return new TableHold(
        shape.origin().table(),
        destination.toString(),
        status.what,
        status.fix,
        status.row,
        sinceMillis,
        waiting);
  }
}
