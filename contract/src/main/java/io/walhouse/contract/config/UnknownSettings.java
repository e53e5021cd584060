package io.walhouse.contract.config;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ActionableException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigValue;

/**
 * Finds the settings of a connector that look like Walhouse's or Debezium's and have no effect.
 * Connect ignores unknown keys, so a misspelt filter would let through what it should keep out.
 * Keys that look like no one's, such as a platform's own, are left alone.
 */
public final class UnknownSettings {
  private static final Set<String> OF_CONNECT =
      words(
          """
          name connector.class connector.plugin.version tasks.max tasks.max.enforce task.class
          transforms predicates config.action.reload errors.tolerance errors.retry.timeout
          errors.retry.delay.max.ms errors.log.enable errors.log.include.messages
          errors.deadletterqueue.topic.name errors.deadletterqueue.topic.replication.factor
          errors.deadletterqueue.context.headers.enable exactly.once.support transaction.boundary
          transaction.boundary.interval.ms offsets.storage.topic key.converter value.converter
          header.converter""");

  private static final Pattern PREFIXES_OF_CONNECT =
      Pattern.compile(
          "((key|value|header)\\.converter|transforms|predicates|topic\\.creation|config\\.providers"
              + "|(producer|consumer|admin)\\.override)\\..*");

  /** The first words of the settings of Walhouse's connectors and of Debezium's. */
  private static final Set<String> FAMILIES =
      words(
          """
          batch binary buffer clickhouse column columns converters custom database datatype decimal
          driver errors event field flush guardrail heartbeat hstore include incremental internal
          interval lsn mapper max message money nats notification offset offsets plugin plugins poll
          post provide publication publish query replica retriable sanitize schema schemaless
          schemas shared signal skip skipped slot snapshot status streaming subject subjects table
          tables time toasted tombstones topic topics transform truncate unavailable xmin""");

  private static final Set<String> OF_MAPPER =
      words(
          "type predicate negate plugin.version mapper.file mapper.file.content mapper.json plugins.dir");

  private UnknownSettings() {}

  private static Set<String> words(String text) {
    return Set.of(text.strip().split("\\s+", -1));
  }

  /**
   * What to do about each such setting, by its key.
   *
   * @param known the keys that have an effect
   * @param accepts tells further keys and values that have, or that only say what happens anyway
   */
  public static Map<String, String> find(
      Map<String, String> settings, Collection<String> known, BiPredicate<String, String> accepts) {
    Set<String> all = new HashSet<>(known);
    all.addAll(OF_CONNECT);
    Map<String, String> found = new TreeMap<>();
    settings.forEach(
        (key, value) -> {
          if (value == null || all.contains(key) || accepts.test(key, value)) {
            return;
          }
          if (PREFIXES_OF_CONNECT.matcher(key).matches()) {
            ofMapper(settings, key).ifPresent(fix -> found.put(key, fix));
            return;
          }
          String plain = plain(key);
          Optional<String> meant =
              NameSuggestions.nearest(plain, all, 1 + Math.min(plain.length() / 8, 2));
          if (!value.isBlank()
              && (meant.isPresent() || FAMILIES.contains(plain.split("\\.", -1)[0]))) {
            found.put(key, meant.map(UnknownSettings::didYouMean).orElse("Remove it."));
          }
        });
    return found;
  }

  /** The key without the differences of older names and of spelling. */
  private static String plain(String key) {
    return key.replaceAll("(?U)^[\\s\\p{Cf}]+|[\\s\\p{Cf}]+$", "")
        .replaceAll("(?<=[a-z])(?=[A-Z])|(?U)[\\s_-]", ".")
        .toLowerCase(Locale.ROOT)
        .replaceAll("white\\.?list", "include.list")
        .replaceAll("black\\.?list", "exclude.list");
  }

  private static String didYouMean(String key) {
    return "Did you mean " + key + "?";
  }

  /** Checks the settings of ApplyMapper only. Those of other transforms are unknown here. */
  private static Optional<String> ofMapper(Map<String, String> settings, String key) {
    String[] parts = key.split("\\.", 3);
    if (parts.length < 3
        || !parts[0].equals("transforms")
        || !String.valueOf(settings.get("transforms." + parts[1] + ".type"))
            .strip()
            .endsWith("ApplyMapper")) {
      return Optional.empty();
    }
    if (Stream.of(String.valueOf(settings.get("transforms")).split(",", -1))
        .noneMatch(alias -> alias.strip().equals(parts[1]))) {
      return Optional.of("Add " + parts[1] + " to transforms, or remove it.");
    }
    return OF_MAPPER.contains(parts[2])
        ? Optional.empty()
        : Optional.of(NameSuggestions.suggest(parts[2], OF_MAPPER.stream().sorted().toList()));
  }

  /** Throws one {@link ActionableException} for all that was found, if anything was. */
  public static void refuse(String connector, Map<String, String> found) {
    if (!found.isEmpty()) {
      throw new ActionableException(
          "Connector %s has settings that it does not support, and that would have no effect."
              .formatted(connector),
          found.entrySet().stream()
              .map(stray -> "\n  " + shown(stray.getKey()) + ": " + stray.getValue())
              .collect(joining("", "Correct or remove them:", "")));
    }
  }

  /** A worker's validation, with an error under each key that was found. */
  public static Config addTo(Collection<ConfigValue> checked, Map<String, String> found) {
    List<ConfigValue> values = new ArrayList<>(checked);
    found.forEach(
        (key, fix) -> {
          ConfigValue value =
              values.stream().filter(any -> any.name().equals(key)).findFirst().orElse(null);
          if (value == null) {
            value = new ConfigValue(key);
            values.add(value);
          }
          value.addErrorMessage("This connector does not support " + shown(key) + ". " + fix);
        });
    return new Config(values);
  }

  /** A mask's salt is part of its key. */
  private static String shown(String key) {
    return key.replaceFirst("(?is)(hash|salt).*", "$1...");
  }
}
