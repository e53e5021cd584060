package io.walhouse.source.nats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nats.client.Connection;
import io.nats.client.JetStreamManagement;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.Subscription;
import io.nats.client.api.ConsumerInfo;
import io.nats.client.api.RetentionPolicy;
import io.nats.client.api.StorageType;
import io.nats.client.api.StreamConfiguration;
import io.nats.client.api.SubjectTransform;
import io.walhouse.testkit.NatsServer;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JetStreamReaderTest {
  private NatsServer server = NatsServer.start();
  private Connection client;
  private JetStreamManagement api;

  @BeforeEach
  void connect() throws Exception {
    client =
        Nats.connect(
            Options.builder()
                .server(server.url())
                .reconnectWait(Duration.ofMillis(20))
                .maxReconnects(-1)
                .build());
    api = client.jetStreamManagement();
  }

  @AfterEach
  void stop() throws InterruptedException {
    client.close();
    server.close();
  }

  /** A worker confirms a filtered record at once, before the earlier ones are in Kafka. */
  @Test
  void aLaterRecordsConfirmationAcknowledgesNoEarlierOne() throws Exception {
    addStream(RetentionPolicy.Limits, "a.>");
    publish("1", "2", "3");
    List<SourceRecord> first;
    try (var driver = new NatsTaskDriver(server.url(), NatsConfig.ACK_WAIT, "1000").connected()) {
      first = driver.take(3);
      driver.task.commitRecord(first.get(2), null);
    }
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      List<SourceRecord> again = driver.take(2);
      assertThat(NatsTaskDriver.column(again, 4)).startsWith("1", "2");
      assertThat(NatsTaskDriver.column(again, 0))
          .isSubsetOf(NatsTaskDriver.column(first, 0))
          .doesNotHaveDuplicates();
      again.forEach(record -> driver.task.commitRecord(record, null));
      Waits.await("the acknowledgements")
          .until(() -> consumer().getAckFloor().getStreamSequence() >= 2);
    }
  }

  @Test
  void theStandalonesConfirmationReachesNoLaterRecord() throws Exception {
    addStream(RetentionPolicy.Limits, "a.>");
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      driver.task.expectDrain();
      publish("1", "2");
      SourceRecord second = driver.take(2).get(1);
      publish("3");
      driver.take(1);
      driver.task.confirmThrough(second);
      Waits.await("two acknowledgements").until(() -> consumer().getNumAckPending() == 1);
      assertThat(driver.task.status()).containsExactly(new SubjectStatus("a.*", "t", 3, 2, 0));
    }
  }

  @Test
  void followsAStreamThatIsCreatedAnewWithoutRepeatingAnId() throws Exception {
    addStream(RetentionPolicy.Limits, "a.*");
    publish("old");
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      List<SourceRecord> old = driver.take(1);
      api.deleteStream("S");
      addStream(RetentionPolicy.Limits, "a.*");
      publish("new");
      List<SourceRecord> fresh = driver.take(1);
      assertThat(NatsTaskDriver.column(fresh, 4)).containsExactly("new");
      assertThat(NatsTaskDriver.column(fresh, 0)).isNotEqualTo(NatsTaskDriver.column(old, 0));
    }
  }

  @Test
  void takesNothingOutOfAWorkQueueUnlessAsked() throws Exception {
    addStream(RetentionPolicy.WorkQueue, "a.*");
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      publish("job");
      assertThat(NatsTaskDriver.column(driver.take(1), 4)).containsExactly("job");
      assertThat(api.getConsumerNames("S")).isEmpty();
    }
    try (var driver =
        new NatsTaskDriver(server.url(), "subjects.a.mode", "jetstream").connected()) {
      driver.task.commitRecord(driver.take(1).get(0), null);
      Waits.await("an empty queue")
          .until(() -> api.getStreamInfo("S").getStreamState().getMsgCount() == 0);
    }
  }

  @Test
  void missesNothingThatAStreamDoesNotCover() throws Exception {
    addStream(RetentionPolicy.Limits, "a.x");
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      publish("inside");
      client.publish("a.y", "outside".getBytes(UTF_8));
      assertThat(NatsTaskDriver.column(driver.take(2), 4)).containsExactly("inside", "outside");
    }
  }

  @Test
  void canLeaveOutTheOldMessages() throws Exception {
    addStream(RetentionPolicy.Limits, "a.*");
    publish("old");
    try (var driver = new NatsTaskDriver(server.url(), "subjects.a.start", "new").connected()) {
      publish("new");
      assertThat(NatsTaskDriver.column(driver.take(1), 4)).containsExactly("new");
    }
  }

  /**
   * A pull whose end goes unheard holds the next up for seconds, and has the consumer looked up.
   */
  @Test
  void hearsThatAPullHasEnded() throws Exception {
    addStream(RetentionPolicy.Limits, "a.*");
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      Subscription requests = client.subscribe("$JS.API.CONSUMER.>");
      for (int i = 0; i < 3; i++) {
        assertThat(requests.nextMessage(Waits.PATIENCE).getSubject()).contains(".MSG.NEXT.");
      }

      String large = "x".repeat(900_000);
      publish(Collections.nCopies(12, large).toArray(String[]::new));
      assertThat(NatsTaskDriver.column(driver.take(12), 4)).hasSize(12).allMatch(large::equals);
    }
  }

  @Test
  void passesOverTheSubjectsThatAStreamGainsLater() throws Exception {
    addStream(RetentionPolicy.Limits, "a.*");
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      api.updateStream(StreamConfiguration.builder().name("S").subjects("a.>", "b").build());
      for (String subject : List.of("b", "a.x.y", "a.x")) {
        client.jetStream().publish(subject, subject.getBytes(UTF_8));
      }
      assertThat(NatsTaskDriver.column(driver.take(1), 4)).containsExactly("a.x");
      Waits.await("two acknowledgements").until(() -> consumer().getNumAckPending() == 1);
    }
  }

  @Test
  void takesNoMessageTwiceWhileItIsHeld() throws Exception {
    addStream(RetentionPolicy.Limits, "a.*");
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      publish("held");
      driver.take(1);
      // A negative acknowledgement has the message delivered again.
      client.publish("$JS.ACK.S." + consumer().getName() + ".1.1.1.0.0", "-NAK".getBytes(UTF_8));
      Waits.await("the second delivery")
          .until(() -> consumer().getDelivered().getConsumerSequence() == 2);
      publish("next");
      assertThat(NatsTaskDriver.column(driver.take(1), 4)).containsExactly("next");
    }
  }

  @Test
  void readsWhatAStreamGetsAfterItHasLostItsEnd() throws Exception {
    addStream(RetentionPolicy.Limits, "a.*");
    publish("kept");
    server.takeSnapshot();
    awaitServer();
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      publish("lost", "lost", "lost");
      confirm(driver, 4);
      loseTheEnd();
      publish("new 1", "new 2");
      assertThat(confirm(driver, 2)).containsExactly("new 1", "new 2");
    }

    // The stream is longer than before by the time that anyone looks.
    loseTheEnd();
    publish("a", "b", "c", "d", "e");
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      assertThat(confirm(driver, 5)).containsExactly("a", "b", "c", "d", "e");
      server.shutDown();
      server.restart();
      awaitServer();
      publish("once");
      assertThat(confirm(driver, 1)).containsExactly("once");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"all", "new"})
  void waitsForAMemoryStreamThatReturnsLaterThanItsServer(String start) throws Exception {
    var stream =
        StreamConfiguration.builder()
            .name("S")
            .subjects("a.*")
            .storageType(StorageType.Memory)
            .build();
    api.addStream(stream);
    try (var driver = new NatsTaskDriver(server.url(), "subjects.a.start", start).connected()) {
      publish("before");
      confirm(driver, 1);
      server.restart();
      Waits.await("the server").ignoreExceptions().until(() -> api.getStreamNames().isEmpty());
      Subscription lookups = client.subscribe("$JS.API.STREAM.LIST");
      for (int i = 0; i < 2; i++) {
        assertThat(lookups.nextMessage(Waits.PATIENCE)).isNotNull();
        assertThat(driver.task.poll()).isEmpty();
      }
      api.addStream(stream);
      publish("first", "second");
      assertThat(confirm(driver, 2)).containsExactly("first", "second");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "jetstream { store_dir: data, limits { max_ack_pending: 10 } }",
        "accounts { A { users: [{user: u}], jetstream { max_ack_pending: 10 } } }\nno_auth_user: u"
      })
  void staysWithinALimitOnUnacknowledgedMessages(String limit) throws Exception {
    stop();
    server = NatsServer.start(limit);
    connect();
    addStream(RetentionPolicy.Limits, "a.*");
    List<String> payloads = IntStream.range(0, 30).mapToObj(Integer::toString).toList();
    publish(payloads.toArray(String[]::new));
    List<SourceRecord> taken = new ArrayList<>();
    try (var driver =
        NatsTaskDriver.standalone(
                server.url(), "subjects.a.max.size", "1000", "subjects.a.max.wait.ms", "3600000")
            .connected()) {
      assertThat(consumer().getConsumerConfiguration().getMaxAckPending()).isBetween(5L, 10L);
      while (taken.size() < payloads.size()) {
        taken.addAll(driver.take(1));
        driver.task.confirmThrough(taken.get(taken.size() - 1));
      }
    }
    assertThat(NatsTaskDriver.column(taken, 4)).isEqualTo(payloads);
  }

  private List<String> confirm(NatsTaskDriver driver, int count) {
    List<SourceRecord> records = driver.take(count);
    records.forEach(record -> driver.task.commitRecord(record, null));
    Waits.await("the acknowledgements").until(() -> consumer().getNumAckPending() == 0);
    return NatsTaskDriver.column(records, 4);
  }

  private void loseTheEnd() {
    server.restoreMessages("S");
    awaitServer();
  }

  private void awaitServer() {
    Waits.await("the stream").ignoreExceptions().until(() -> api.getStreamInfo("S") != null);
  }

  @Test
  void followsASubjectTransform() throws Exception {
    assumeTrue(client.getServerInfo().isSameOrNewerThanVersion("2.10.0"));
    addStream(RetentionPolicy.Limits, "a.*");
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      transform("a.*", "b.{{wildcard(1)}}", "a.*");
      publish("while it runs");
      assertThat(confirm(driver, 1)).containsExactly("while it runs");
    }
    api.deleteStream("S");
    addStream(RetentionPolicy.Limits, "a.*");
    transform(">", "stored.>", "a.*", "c.*");
    client.jetStream().publish("c.x", "another's".getBytes(UTF_8));
    publish("ours");
    try (var driver = new NatsTaskDriver(server.url()).connected()) {
      assertThat(confirm(driver, 1)).containsExactly("ours");
    }
  }

  private void transform(String from, String to, String... subjects) throws Exception {
    api.updateStream(
        StreamConfiguration.builder()
            .name("S")
            .subjects(subjects)
            .subjectTransform(new SubjectTransform(from, to))
            .build());
  }

  @Test
  void readsBothFormsOfTheReplySubject() {
    for (String subject :
        List.of(
            "$JS.ACK.S.c.2.77.9.1234.0",
            "$JS.ACK._.hash.S.c.2.77.9.1234.0",
            "$JS.ACK.hub.hash.S.c.2.77.9.1234.0.token")) {
      assertThat(AckSubject.parse(subject)).isEqualTo(new AckSubject(true, 77, 1234));
    }
  }

  private void addStream(RetentionPolicy retention, String subject) throws Exception {
    api.addStream(
        StreamConfiguration.builder()
            .name("S")
            .subjects(subject)
            .retentionPolicy(retention)
            .build());
  }

  private void publish(String... payloads) throws Exception {
    for (String payload : payloads) {
      client.jetStream().publish("a.x", payload.getBytes(UTF_8));
    }
  }

  private ConsumerInfo consumer() throws Exception {
    return api.getConsumers("S").get(0);
  }
}
