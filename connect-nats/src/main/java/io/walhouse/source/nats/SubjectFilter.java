package io.walhouse.source.nats;

import static java.util.Objects.requireNonNullElse;

import io.nats.client.api.RetentionPolicy;
import io.nats.client.api.StreamConfiguration;
import io.nats.client.api.SubjectTransform;
import io.walhouse.contract.ActionableException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which of a stream's messages were published to a subject. A stream may store them under another.
 *
 * @param stored the subject under which the stream stores them; null if no single subject describes
 *     them
 * @param whole the stream has no other messages
 */
record SubjectFilter(StreamConfiguration stream, @Nullable String stored, boolean whole) {
  private static final Pattern WILDCARD =
      Pattern.compile("(?i)\\$(\\d+)|\\{\\{\\s*wildcard\\s*\\(\\s*(\\d+)\\s*\\)\\s*}}");
  private static final Pattern PARTITION = Pattern.compile("(?i)\\{\\{\\s*partition\\s*\\(.*");

  static SubjectFilter of(StreamConfiguration stream, SubjectConfig subject) {
    boolean whole =
        !hasSources(stream)
            && stream.getSubjects().stream()
                .allMatch(own -> SubjectWildcards.isWithin(own, subject.name()));
    String stored = stored(stream.getSubjectTransform(), subject.name());
    if (stored == null && !whole) {
      throw new ActionableException(
          "The subject_transform of stream %s stores the messages of %s under subjects that do not tell them from its others."
              .formatted(stream.getName(), subject.name()),
          "Give the subject a stream of its own, or the mode core.");
    }
    return new SubjectFilter(stream, stored, whole);
  }

  private static boolean hasSources(StreamConfiguration stream) {
    return stream.getMirror() != null
        || !requireNonNullElse(stream.getSources(), List.of()).isEmpty();
  }

  private static String source(SubjectTransform transform) {
    String source = transform.getSource();
    return source == null || source.isEmpty() ? ">" : source;
  }

  private static @Nullable String stored(@Nullable SubjectTransform transform, String subject) {
    if (transform == null || !SubjectWildcards.overlap(subject, source(transform))) {
      return subject;
    }
    if (!SubjectWildcards.isWithin(subject, source(transform))) {
      return null;
    }
    List<String> own = List.of(SubjectWildcards.tokens(subject));
    String[] from = SubjectWildcards.tokens(source(transform));
    List<String> captured =
        IntStream.range(0, from.length)
            .filter(i -> from[i].equals("*"))
            .mapToObj(own::get)
            .toList();
    Set<Integer> kept = new HashSet<>();
    List<String> result = new ArrayList<>();
    for (String token : SubjectWildcards.tokens(transform.getDestination())) {
      Matcher wildcard = WILDCARD.matcher(token);
      if (wildcard.matches()) {
        int index = Integer.parseInt(requireNonNullElse(wildcard.group(1), wildcard.group(2))) - 1;
        kept.add(index);
        result.add(captured.get(index));
      } else if (token.equals(">")) {
        result.addAll(own.subList(from.length - 1, own.size()));
      } else if (PARTITION.matcher(token).matches()) {
        result.add("*");
      } else if (token.startsWith("{{")) {
        return null;
      } else {
        result.add(token);
      }
    }
    boolean losesToken =
        IntStream.range(0, captured.size())
            .anyMatch(i -> !kept.contains(i) && !captured.get(i).equals("*"));
    return losesToken ? null : String.join(".", result);
  }

  /**
   * The filter of a new consumer. Over a whole stream one only slows the server down. Where
   * acknowledgements delete messages it stays, since the stream may gain other subjects.
   */
  @Nullable String filter() {
    return whole && stream.getRetentionPolicy() == RetentionPolicy.Limits && suits(null)
        ? null
        : stored;
  }

  boolean suits(@Nullable String filter) {
    return filter == null
        ? stored == null || SubjectWildcards.isAscii(stored)
        : filter.equals(stored);
  }

  /** Whether the stream's configuration shows that a message was published to another subject. */
  boolean excludes(String subject) {
    if (whole || (stored != null && SubjectWildcards.isWithin(subject, stored))) {
      return false;
    }
    return hasSources(stream)
        || stream.getSubjectTransform() != null
        || !SubjectWildcards.isAscii(subject)
        || stream.getSubjects().stream().anyMatch(own -> SubjectWildcards.isWithin(subject, own));
  }
}
