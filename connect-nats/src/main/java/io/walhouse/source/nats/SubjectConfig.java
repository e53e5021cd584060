package io.walhouse.source.nats;

import io.walhouse.contract.TableName;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One subscription and its destination.
 *
 * @param name may hold wildcards
 * @param table as the user wrote it
 * @param consumer the name of the durable consumer, if JetStream is used
 * @param fromStart whether a consumer that has to be created begins with the stream's old messages
 * @param maxSize how many messages wait for one another, for at most {@code maxWait}
 */
record SubjectConfig(
    String name,
    @Nullable String queue,
    String table,
    Mode mode,
    String consumer,
    boolean fromStart,
    int maxSize,
    Duration maxWait) {
  static final Pattern NAME = Pattern.compile("(?:[^\\s.>]++\\.)*+(?:[^\\s.>]++|>)");

  private static final String PART = "(`[^`]+`|\"[^\"]+\"|[^.`\"]+)";
  static final Pattern TABLE = Pattern.compile("(?:" + PART + "\\.)?" + PART);

  enum Mode {
    AUTO,
    CORE,
    JETSTREAM
  }

  /** The database takes the place of the schema. */
  TableName tableName() {
    Matcher parts = TABLE.matcher(table);
    if (!parts.matches()) {
      throw new IllegalArgumentException(table);
    }
    return new TableName(
        parts.group(1) == null ? "" : unquote(parts.group(1)), unquote(parts.group(2)));
  }

  private static String unquote(String part) {
    return part.replaceAll("[`\"]", "");
  }

  SubjectConfig unbuffered() {
    return new SubjectConfig(name, queue, table, mode, consumer, fromStart, 1, Duration.ZERO);
  }
}
