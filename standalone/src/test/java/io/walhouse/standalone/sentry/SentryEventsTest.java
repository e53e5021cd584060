package io.walhouse.standalone.sentry;

import static org.assertj.core.api.Assertions.assertThat;

import io.sentry.JsonSerializer;
import io.sentry.SentryOptions;
import io.sentry.SentryStackTraceFactory;
import io.walhouse.source.postgres.PostgresException;
import java.io.IOException;
import java.io.StringWriter;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class SentryEventsTest {
  private static final String VALUE = "ada@example.com";

  @Test
  void aBugIsSentWithoutAnyMessage() throws IOException {
    var bug = new IllegalStateException(VALUE, new NumberFormatException(VALUE));
    bug.addSuppressed(new IOException(VALUE));
    assertThat(sent(bug))
        .contains("IllegalStateException", "NumberFormatException", "aBugIsSentWithoutAnyMessage")
        .doesNotContain(VALUE);
  }

  @Test
  void aProblemIsSentWithoutTheServersWords() throws IOException {
    var server = new PostgresException(new SQLException("invalid input: " + VALUE, "22P02"));
    assertThat(sent(new IllegalStateException(server.toActionable("copying accounts"))))
        .contains("while copying accounts", "Fix that in Postgres")
        .doesNotContain(VALUE);
  }

  private static String sent(Throwable failure) throws IOException {
    var options = new SentryOptions();
    var json = new StringWriter();
    new JsonSerializer(options)
        .serialize(SentryEvents.event(failure, new SentryStackTraceFactory(options)), json);
    return json.toString();
  }
}
