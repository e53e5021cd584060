package io.walhouse.it.support;

import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** Where the connectors run. */
@SuppressWarnings("ImmutableEnumChecker") // The factories are constructors.
public enum HostKind {
  STANDALONE(StandalonePipeline::new),
  CONNECT(ConnectPipeline::new);

  private final Function<PipelineSettings, PipelineUnderTest> factory;

  HostKind(Function<PipelineSettings, PipelineUnderTest> factory) {
    this.factory = factory;
  }

  /** All, or those that the system property {@code walhouse.hosts} lists. */
  public static Stream<HostKind> selected() {
    String names = System.getProperty("walhouse.hosts", "").toUpperCase(Locale.ROOT);
    return Stream.of(values()).filter(host -> names.isEmpty() || names.contains(host.name()));
  }

  public PipelineUnderTest create(PipelineSettings settings) {
    return factory.apply(settings);
  }
}
