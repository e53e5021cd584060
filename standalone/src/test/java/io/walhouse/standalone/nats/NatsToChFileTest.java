package io.walhouse.standalone.nats;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NatsToChFileTest {
  private static final String YAML =
      """
      http:
        listen_addr: ":9098"
      clickhouse:
        host: db
        port: 9000
        db: events
        password: 007
        MaxIdleConns: 10
      nats:
        server: nats://bus:4222
        password: s3cret
      subjects: [
        &first { name: "a.*", table_name: "t", use_buffer: true,
          ## A comment
          buffer_config: { max_size: 10, max_wait: 1m30s, }, },
        { <<: *first, name: b, use_buffer: no },
      ]
      """;

  @TempDir Path directory;

  @Test
  void readsNatsToChsForm() throws IOException {
    NatsToChFile file = read(YAML.getBytes(UTF_8));
    assertThat(file.listenAddress().orElseThrow().getAddress().isAnyLocalAddress()).isTrue();
    assertThat(file.connectors().sink().settings())
        .containsEntry("clickhouse.url", "http://db:8123/events")
        .containsEntry("clickhouse.password", "007");
    assertThat(file.connectors().sources().get(0).settings())
        .containsEntry("subjects.1.max.wait.ms", "90000")
        .containsEntry("subjects.2.name", "b")
        .containsEntry("subjects.2.table", "t")
        .doesNotContainKey("subjects.2.max.size");
    assertThat(file.notices())
        .satisfiesExactly(
            notice -> assertThat(notice).contains("9000", "8123"),
            notice -> assertThat(notice).contains("line 8", "MaxIdleConns"));
  }

  @Test
  void readsItAsEditorsSaveIt() throws IOException {
    var clean = read(YAML.getBytes(UTF_8)).connectors();
    for (byte[] saved :
        List.of(
            ("\uFEFF" + YAML.replace("\n", " \r\n")).getBytes(UTF_8),
            YAML.getBytes(UTF_16),
            ("---\n" + YAML.replace("host", "Host")).getBytes(UTF_8))) {
      assertThat(read(saved).connectors()).isEqualTo(clean);
    }
  }

  @Test
  void readsTheExample() {
    assertThat(new NatsToChFile(Path.of("../nats.example.yaml")).notices()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          max_size: 10 | max_size: 0 | line 15: max_size is not valid. Value must be at least 1.
          max_size: 10 | size: 10 | line 15: buffer_config lacks max_size
          1m30s | 60 | line 15: max_wait is not a duration
          a.* | a.>.b | line 13: name is not valid
          table_name | table | an item of subjects lacks table_name
          use_buffer: true | use_buffer: perhaps | line 13: use_buffer is neither
          port: 9000 | port: 90000 | line 5: port is not a port
          db: events | host: other | line 6: host appears twice
          :9098 | 9098 | line 2: listen_addr is no address
          nats://bus | http://u:s3cret@bus | line 10: server is not valid
          password: s3cret | password: s3cret: x | line 11: mapping values are not allowed
          password: s3cret | password: *s3cret | line 11: found undefined alias
          """)
  void namesTheLineAndNoSecret(String right, String wrong, String message) {
    assertThatThrownBy(() -> read(YAML.replace(right, wrong).getBytes(UTF_8)))
        .isInstanceOf(ActionableException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("s3cret");
  }

  @ParameterizedTest
  @CsvSource({"60s, 60000", "1.5h, 5400000", "1m500ms, 60500", "10us, 1", "-1s,", "1d,", "5s1,"})
  void readsGosDurations(String text, BigDecimal millis) {
    assertThat(GoDuration.millis(text).orElse(null)).isEqualTo(millis);
  }

  private NatsToChFile read(byte[] bytes) throws IOException {
    return new NatsToChFile(Files.write(directory.resolve("nats.yaml"), bytes));
  }
}
