package io.walhouse.standalone;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.walhouse.contract.runtime.DaemonThreads;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The boundaries that docs/architecture.md describes. */
class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.walhouse");

  @Test
  void packagesFormNoCycle() {
    slices().matching("io.walhouse.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void modulesDependOnlyOnThoseBelowThem() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("contract")
        .definedBy("io.walhouse.contract..")
        .layer("mapper")
        .definedBy("io.walhouse.transforms..")
        .layer("nats")
        .definedBy("io.walhouse.source.nats..")
        .layer("postgres")
        .definedBy(
            resideInAnyPackage("io.walhouse.source..").and(not(resideInAnyPackage("..nats.."))))
        .layer("sink")
        .definedBy("io.walhouse.sink..")
        .layer("diagnostics")
        .definedBy("io.walhouse.diagnostics..")
        .layer("standalone")
        .definedBy("io.walhouse.standalone..")
        .whereLayer("contract")
        .mayNotAccessAnyLayer()
        .whereLayer("mapper")
        .mayOnlyAccessLayers("contract")
        .whereLayer("sink")
        .mayOnlyAccessLayers("contract")
        .whereLayer("nats")
        .mayOnlyAccessLayers("contract", "mapper")
        .whereLayer("postgres")
        .mayOnlyAccessLayers("contract", "mapper")
        .whereLayer("standalone")
        .mayNotBeAccessedByAnyLayer()
        .check(PRODUCT);
  }

  @Test
  void theStandaloneUsesOnlyTheConnectorsPublicFaces() {
    usesOnly(
        "io.walhouse.standalone..",
        "..source",
        "..source.api",
        "..source.nats",
        "..sink",
        "..sink.config",
        "..sink.host",
        "..sink.client");
  }

  /** To compare rows, verify must also read them, and know where the sink keeps them. */
  @Test
  void diagnosticsStayOutOfTheRowPath() {
    usesOnly(
        "io.walhouse.diagnostics..",
        "..source",
        "..source.api",
        "..source.reader",
        "..sink",
        "..sink.host",
        "..sink.client",
        "..sink.catalog",
        "..sink.layout",
        "..sink.migrate",
        "..sink.state",
        "..sink.types");
  }

  @Test
  void eachDriverStaysInItsPlace() {
    confine("io.debezium..", "..source", "..standalone.embedded", "..standalone.cli");
    confine("com.clickhouse..", "..sink.client", "..sink.config");
    confine(
        "org.postgresql..", "..source", "..source.postgres", "..source.wal", "..source.catalog");
    confine("io.nats..", "..source.nats");
  }

  @Test
  void threadsComeFromOneFactory() {
    noClasses()
        .that()
        .doNotBelongToAnyOf(DaemonThreads.class)
        .should()
        .callConstructor(Thread.class, Runnable.class)
        .orShould()
        .callConstructor(Thread.class, Runnable.class, String.class)
        .check(PRODUCT);
  }

  /** Sentry's events show the frames, but decide nothing by them. */
  @Test
  void noErrorIsClassedByItsStackFrames() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..standalone.sentry")
        .should()
        .callMethod(Throwable.class, "getStackTrace")
        .check(PRODUCT);
  }

  /** docs/performance.md shows what it buys there. */
  @Test
  void onlyDriverStreamUsesReflectionOnFields() {
    noClasses()
        .that()
        .doNotHaveSimpleName("DriverStream")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Field.class)
        .check(PRODUCT);
  }

  @Test
  void noTwoClassesShareAName() throws IOException {
    Map<String, List<Path>> byName =
        sources("*").stream().collect(groupingBy(file -> file.getFileName().toString()));
    assertThat(byName.remove("package-info.java")).isNotEmpty();
    assertThat(byName.values()).filteredOn(files -> files.size() > 1).isEmpty();
  }

  @Test
  void everyPackageSaysWhatItIsFor() throws IOException {
    assertThat(
            sources("main").stream()
                .map(file -> file.resolveSibling("package-info.java"))
                .distinct())
        .isNotEmpty()
        .allSatisfy(info -> assertThat(info).exists());
  }

  private static void usesOnly(String user, String... allowed) {
    noClasses()
        .that()
        .resideInAPackage(user)
        .should()
        .dependOnClassesThat(
            resideInAnyPackage("io.walhouse.source..", "io.walhouse.sink..")
                .and(not(resideInAnyPackage(allowed))))
        .check(PRODUCT);
  }

  private static void confine(String library, String... users) {
    noClasses()
        .that()
        .resideOutsideOfPackages(users)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(PRODUCT);
  }

  /** The Java files of all modules, also of those that this one does not depend on. */
  private static List<Path> sources(String sourceSet) throws IOException {
    Path root = Path.of("..");
    var java = root.getFileSystem().getPathMatcher("glob:../*/src/" + sourceSet + "/java/**.java");
    try (Stream<Path> files = Files.walk(root)) {
      return files.filter(java::matches).toList();
    }
  }
}
