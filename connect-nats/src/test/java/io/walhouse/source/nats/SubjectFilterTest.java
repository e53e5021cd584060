package io.walhouse.source.nats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nats.client.api.StreamConfiguration;
import io.nats.client.api.SubjectTransform;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SubjectFilterTest {
  private static SubjectFilter of(String subject, String from, String to, String... subjects) {
    return SubjectFilter.of(
        StreamConfiguration.builder()
            .name("S")
            .subjects(subjects)
            .subjectTransform(new SubjectTransform(from, to))
            .build(),
        new SubjectConfig(
            subject, null, "t", SubjectConfig.Mode.AUTO, "c", true, 1, Duration.ZERO));
  }

  @Test
  void aWholeStreamIsReadWhateverItsSubjectsBecome() {
    SubjectFilter filter = of("a.*", "a.*", "b.{{split(1,-)}}", "a.*");

    assertThat(filter.filter()).isNull();
    assertThat(filter.excludes("b.x.y")).isFalse();
  }

  @Test
  void aPartIsFilteredAsItIsStored() {
    assertThat(of("a.x.>", "a.*.>", "b.$1.>", "a.>").filter()).isEqualTo("b.x.>");
    assertThat(
            of("a.x.*", "a.*.*", "{{partition(3,1)}}.{{wildcard(2)}}.{{ Wildcard(1) }}", "a.>")
                .filter())
        .isEqualTo("*.*.x");
    assertThat(of("a.x", "c.*", "d.$1", "a.*", "c.*").filter()).isEqualTo("a.x");
  }

  @Test
  void aPartThatCannotBeToldApartIsRefused() {
    assertThatThrownBy(() -> of("a.x", "a.*", "all", "a.*"))
        .hasMessageContaining("subject_transform");
    assertThatThrownBy(() -> of("a.*", "a.x", "b", "a.*", "c")).hasMessageContaining("mode core");
  }
}
