package io.walhouse.source.nats;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Subjects that may hold {@code *} and {@code >}. */
final class SubjectWildcards {
  private SubjectWildcards() {}

  static String[] tokens(String subject) {
    return subject.split("\\.", -1);
  }

  /** Whether every message of a subject matches the pattern too. */
  static boolean isWithin(String subject, String pattern) {
    String[] own = tokens(subject);
    String[] other = tokens(pattern);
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

  /** Whether some message matches both. */
  static boolean overlap(String first, String second) {
    String[] one = tokens(first);
    String[] other = tokens(second);
    for (int i = 0; i < Math.min(one.length, other.length); i++) {
      if (one[i].equals(">") || other[i].equals(">")) {
        return true;
      }
      if (!one[i].equals("*") && !other[i].equals("*") && !one[i].equals(other[i])) {
        return false;
      }
    }
    return one.length == other.length;
  }

  /** The client garbles other subjects of messages, so only the server can filter by those. */
  static boolean isAscii(String subject) {
    return US_ASCII.newEncoder().canEncode(subject);
  }

  static Predicate<String> matcher(String subject) {
    String regex =
        Stream.of(tokens(subject))
            .map(
                token ->
                    token.equals(">") ? ".+" : token.equals("*") ? "[^.]+" : Pattern.quote(token))
            .collect(joining("\\."));
    return Pattern.compile(regex, Pattern.DOTALL).asMatchPredicate();
  }
}
