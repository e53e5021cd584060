package io.walhouse.standalone;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.ServiceLoader;
import java.util.function.Function;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.transforms.Transformation;
import org.junit.jupiter.api.Test;

/** Generates the settings page from every plugin of Walhouse that the service files list. */
class SettingsPageTest {
  private static final Path PAGE = Path.of("../docs/settings.md");
  private static final String UPDATE =
      "mvn test -pl standalone -am -Dtest=SettingsPageTest -Dsurefire.failIfNoSpecifiedTests=false -Dwalhouse.update";

  private final StringBuilder page = new StringBuilder();

  @Test
  void thePageIsCurrent() throws IOException {
    page.append("# Settings\n\n")
        .append("The settings of each plugin, [in Kafka Connect](connect.md) and in the files that")
        .append(" `walhouse run` takes.\nThis page is generated from the code:\n\n```sh\n")
        .append(UPDATE)
        .append("\n```\n");
    describe(SourceConnector.class, SourceConnector::config);
    describe(SinkConnector.class, SinkConnector::config);
    describe(Transformation.class, transformation -> transformation.config());
    if (System.getProperty("walhouse.update") != null) {
      Files.writeString(PAGE, page);
    }

    assertThat(PAGE).as("Stale. Run: " + UPDATE).hasContent(page.toString());
  }

  private <T> void describe(Class<T> kind, Function<T, ConfigDef> definition) {
    ServiceLoader.load(kind).stream()
        .filter(plugin -> plugin.type().getName().startsWith("io.walhouse."))
        .sorted(comparing(plugin -> plugin.type().getName()))
        .forEach(plugin -> section(plugin.type(), definition.apply(plugin.get())));
  }

  private void section(Class<?> plugin, ConfigDef definition) {
    page.append(
        "\n## %s\n\nThe class is `%s`.\n".formatted(plugin.getSimpleName(), plugin.getName()));
    definition.configKeys().values().stream()
        .filter(key -> !key.internalConfig)
        .collect(groupingBy(key -> requireNonNullElse(key.group, ""), LinkedHashMap::new, toList()))
        .forEach(
            (group, keys) -> {
              page.append(group.isEmpty() ? "" : "\n### " + group + "\n")
                  .append("\n| Setting | Type | Default | Meaning |\n|---|---|---|---|\n");
              keys.forEach(this::row);
            });
  }

  private void row(ConfigDef.ConfigKey key) {
    String fallback =
        key.hasDefault()
            ? requireNonNullElse(ConfigDef.convertToString(key.defaultValue, key.type), "")
            : "";
    String valid = String.valueOf(key.validator);
    page.append(
        "| `%s` | %s | %s | %s |\n"
            .formatted(
                key.name,
                key.type.name().toLowerCase(Locale.ROOT)
                    + (valid.matches("[\\[(].*") ? " " + valid : ""),
                !key.hasDefault() ? "required" : fallback.isEmpty() ? "" : "`" + fallback + "`",
                key.documentation.replace("|", "\\|").replace("*", "\\*")));
  }
}
