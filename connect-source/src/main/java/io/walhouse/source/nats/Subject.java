package io.walhouse.source.nats;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.TableName;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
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
record Subject(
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

  /** Whether every message of this subject matches the pattern too. */
  boolean isWithin(String pattern) {
    String[] own = name.split("\\.", -1);
    String[] other = pattern.split("\\.", -1);
    for (int i = 0; i < Math.min(own.length, other.length); i++) {
      if (other[i].equals(">")) {
        return true;
      }
      if (own[i].equals(">") || !(other[i].equals("*") || other[i].equals(own[i]))) {
        return false;
      }
    }
    return own.length == other.length;
  }

  boolean isAscii() {
    return US_ASCII.newEncoder().canEncode(name);
  }

  /**
   * Tests the subjects of messages. The client garbles all but ASCII, so another name passes all.
   */
  Predicate<String> matcher() {
    String regex =
        Stream.of(name.split("\\.", -1))
            .map(
                token ->
                    token.equals(">") ? ".+" : token.equals("*") ? "[^.]+" : Pattern.quote(token))
            .collect(joining("\\."));
    return isAscii() ? Pattern.compile(regex, Pattern.DOTALL).asMatchPredicate() : any -> true;
  }

  Subject unbuffered() {
    return new Subject(name, queue, table, mode, consumer, fromStart, 1, Duration.ZERO);
  }
}
