package io.walhouse.contract.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Ties a record in Kafka to the previous record of its table, so that the sink can tell whether one
 * is missing. Kafka's offsets cannot: they belong to a topic, which tables may share or leave.
 *
 * @param chain names the pipeline and the table, and stays the same when the table is renamed
 * @param position equal to {@code previous} if the record only repeats what others say
 * @param moved the previous record is in the topic of the table's former name
 * @param compactedMillis 0 unless the topic is compacted; then how far a reader may fall behind
 *     before it can miss a record that no later one replaces
 * @param connector the source's name
 */
public record RecordLink(
    String chain,
    Position previous,
    Position position,
    boolean moved,
    long compactedMillis,
    String connector) {
  public static final String HEADER = "walhouse.link";

  /** It starts with a letter, so that Connect's header converter leaves the text alone. */
  private static final String FORMAT = "v1";

  /**
   * A place in a chain.
   *
   * @param run one start of the source's task. A later start has a higher number.
   */
  public record Position(long run, long sequence) implements Comparable<Position> {
    /** Before a chain's first record. */
    public static final Position NONE = new Position(0, 0);

    public boolean isAfter(Position other) {
      return compareTo(other) > 0;
    }

    @Override
    public int compareTo(Position other) {
      return run != other.run
          ? Long.compare(run, other.run)
          : Long.compare(sequence, other.sequence);
    }

    @Override
    public String toString() {
      return run + " " + sequence;
    }
  }

  /** Null for a record of the standalone, of another source, or of format 1. */
  public static @Nullable RecordLink of(ConnectRecord<?> record) {
    String text = text(record, HEADER);
    if (text == null) {
      return null;
    }
    String[] parts = text.split(" ", 9);
    if (!parts[0].equals(FORMAT)) {
      throw ForeignFormats.problem(
          record,
          "has a header " + HEADER + " that this release cannot read",
          "Upgrade the sink to the source's release, and give both the same header.converter.");
    }
    try {
      return new RecordLink(
          parts[1],
          new Position(Long.parseLong(parts[2]), Long.parseLong(parts[3])),
          new Position(Long.parseLong(parts[4]), Long.parseLong(parts[5])),
          parts[6].equals("1"),
          Long.parseLong(parts[7]),
          parts[8]);
    } catch (NumberFormatException | ArrayIndexOutOfBoundsException e) {
      throw new ActionableException(
          "A record of topic " + record.topic() + " has a damaged header " + HEADER + ".",
          "Remove the transform that changes it.",
          e);
    }
  }

  static @Nullable String text(ConnectRecord<?> record, String name) {
    Header header = record.headers().lastWithName(name);
    Object value = header == null ? null : header.value();
    if (value instanceof byte[] bytes) {
      return new String(bytes, UTF_8);
    }
    return value == null ? null : value.toString();
  }

  public String header() {
    return FORMAT
        + " "
        + chain
        + " "
        + previous
        + " "
        + position
        + (moved ? " 1 " : " 0 ")
        + compactedMillis
        + " "
        + connector;
  }
}
