package io.walhouse.it.support;

import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.TestInfo;

/** Where the connectors run. */
@SuppressWarnings("ImmutableEnumChecker") // The factories are constructors.
public enum HostKind {
  STANDALONE(StandalonePipeline::new),
  CONNECT(ConnectPipeline::new);

  private final Function<PipelineSettings, PipelineUnderTest> factory;

  HostKind(Function<PipelineSettings, PipelineUnderTest> factory) {
    this.factory = factory;
  }

  /** The tag of a class that runs in Kafka Connect too, without being asked to. */
  public static final String BOTH = "both-hosts";

  /** Those that the system property {@code walhouse.hosts} lists, or else the test's default. */
  public static Stream<HostKind> selected(TestInfo test) {
    String names = System.getProperty("walhouse.hosts", "").toUpperCase(Locale.ROOT);
    return Stream.of(values())
        .filter(
            host ->
                names.isEmpty()
                    ? host == STANDALONE || test.getTags().contains(BOTH)
                    : names.contains(host.name()));
  }

  public PipelineUnderTest create(PipelineSettings settings) {
    return factory.apply(settings);
  }
}
