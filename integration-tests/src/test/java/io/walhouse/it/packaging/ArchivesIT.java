package io.walhouse.it.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.WalhouseProcess;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the plugin zips and the jar contain. */
class ArchivesIT {
  private static final String PROVIDED = ".*/lib/(connect-|kafka|slf4j|log4j|logback).*";
  private static final String MERGED_DEBEZIUM = ".*/lib/debezium-\\d.*";
  private static final Pattern LIBRARY_IN_NOTICE =
      Pattern.compile("(?m)^\\S+:(\\S+):\\S+\\n  .+\\n  Licence: \\S");
  private static final Pattern LIBRARY_IN_ZIP = Pattern.compile("/lib/(.+?)-\\d.*\\.jar");
  private static final Pattern LIBRARY_IN_JAR =
      Pattern.compile("^META-INF/maven/[^/]+/([^/]+)/pom\\.xml");

  @ParameterizedTest
  @ValueSource(strings = {"connect-source", "connect-sink", "transforms"})
  void aZipHoldsItsPluginAndNothingThatTheWorkerProvides(String module) throws IOException {
    try (var zip = new ZipFile(ConnectWorker.archive(module).toFile())) {
      String root = root(zip);

      assertThat(
              new ObjectMapper().readTree(read(zip, root + "manifest.json")).path("name").asText())
          .isEqualTo("walhouse-" + module);
      assertThat(names(zip))
          .contains(root + "doc/LICENSE", root + "doc/connect.md")
          .anyMatch(name -> name.startsWith(root + "lib/walhouse-" + module))
          .noneMatch(name -> name.matches(PROVIDED));
    }
  }

  @Test
  void theDebeziumZipHoldsNothingOfWalhouseOrOfTheWorker() throws IOException {
    try (var zip = new ZipFile(ConnectWorker.archive("debezium-plugin").toFile())) {
      assertThat(names(zip))
          .contains(root(zip) + "doc/LICENSE")
          .noneMatch(name -> name.matches(PROVIDED) || name.contains("walhouse"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"connect-source", "connect-sink", "transforms", "debezium-plugin"})
  void theNoticeOfAZipListsExactlyItsLibraries(String module) throws IOException {
    try (var zip = new ZipFile(ConnectWorker.archive(module).toFile())) {
      List<String> bundled = new ArrayList<>();
      for (String name : names(zip)) {
        bundled.addAll(
            name.matches(MERGED_DEBEZIUM)
                ? libraries(LIBRARY_IN_JAR, namesInNestedJar(zip, name).stream())
                : libraries(LIBRARY_IN_ZIP, Stream.of(name)));
      }

      assertThat(libraries(LIBRARY_IN_NOTICE, Stream.of(read(zip, root(zip) + "doc/NOTICE"))))
          .isNotEmpty()
          .hasSameElementsAs(bundled);
    }
  }

  /** Only the libraries that Maven has built can be told from the jar's contents. */
  @Test
  void theJarHasANoticeOfItsLibrariesAndKeepsTheirLicenceFiles() throws IOException {
    try (var jar = new ZipFile(WalhouseProcess.jar().toFile())) {
      assertThat(libraries(LIBRARY_IN_NOTICE, Stream.of(read(jar, "META-INF/NOTICE"))))
          .containsAll(libraries(LIBRARY_IN_JAR, names(jar).stream()))
          .contains("debezium-embedded", "kafka-clients", "postgresql");
      assertThat(read(jar, "META-INF/LICENSE")).contains("Apache License");
      assertThat(read(jar, "META-INF/libraries/kafka-clients/NOTICE")).contains("Apache Kafka");
      assertThat(read(jar, "META-INF/libraries/postgresql/META-INF/LICENSE"))
          .contains("PostgreSQL");
    }
  }

  /** The third-party artifacts that the pattern's group finds in the texts. */
  private static List<String> libraries(Pattern pattern, Stream<String> texts) {
    return texts
        .flatMap(text -> pattern.matcher(text).results())
        .map(found -> found.group(1))
        .filter(artifact -> !artifact.startsWith("walhouse-"))
        .toList();
  }

  private static List<String> names(ZipFile zip) {
    return zip.stream().map(ZipEntry::getName).toList();
  }

  private static List<String> namesInNestedJar(ZipFile zip, String jar) throws IOException {
    List<String> names = new ArrayList<>();
    try (var in = new ZipInputStream(zip.getInputStream(zip.getEntry(jar)))) {
      for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
        names.add(entry.getName());
      }
    }
    return names;
  }

  private static String root(ZipFile zip) {
    return names(zip).get(0).replaceFirst("/.*", "/");
  }

  private static String read(ZipFile zip, String name) throws IOException {
    assertThat(zip.getEntry(name)).as(name).isNotNull();
    return new String(zip.getInputStream(zip.getEntry(name)).readAllBytes(), UTF_8);
  }
}
