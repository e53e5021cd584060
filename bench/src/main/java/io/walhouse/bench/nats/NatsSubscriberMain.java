package io.walhouse.bench.nats;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.nats.client.Connection;
import io.nats.client.ConsumeOptions;
import io.nats.client.Dispatcher;
import io.nats.client.Message;
import io.nats.client.MessageHandler;
import io.nats.client.Nats;
import io.nats.client.api.ConsumerConfiguration;
import io.walhouse.testkit.Unchecked;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * A plain subscriber for comparison: batches of 10,000 as JSONEachRow, acknowledged after the
 * insert. Without a ClickHouse URL it discards them instead, and prints its progress.
 */
public final class NatsSubscriberMain implements MessageHandler {
  static final String READY = "Subscribed to NATS";
  static final String PROGRESS = "Received ";

  private static final int BATCH = 10_000;
  private static final JsonFactory JSON = new JsonFactory();

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final List<Message> batch = new ArrayList<>();
  private final String insertUrl;
  private final long total;
  private long received;

  private NatsSubscriberMain(long total, String insertUrl) {
    this.total = total;
    this.insertUrl = insertUrl;
  }

  /** Takes the NATS URL, a stream's name, the number of messages and the URL of the INSERT. */
  public static void main(String[] arguments) throws Exception {
    var handler = new NatsSubscriberMain(Long.parseLong(arguments[2]), arguments[3]);
    Connection nats = Nats.connect(arguments[0]);
    if (arguments[1].isEmpty()) {
      Dispatcher dispatcher = nats.createDispatcher(handler);
      dispatcher.setPendingLimits(0, 0);
      dispatcher.subscribe(NatsPublisher.SUBJECTS);
    } else {
      nats.getStreamContext(arguments[1])
          .createOrUpdateConsumer(
              ConsumerConfiguration.builder()
                  .durable("plain")
                  .filterSubject(NatsPublisher.SUBJECTS)
                  .maxAckPending(1_000_000)
                  .build())
          .consume(ConsumeOptions.builder().batchSize(BATCH).build(), handler);
    }
    nats.flush(Duration.ofSeconds(30));
    System.out.println(READY);
    Thread.currentThread().join();
  }

  @Override
  public void onMessage(Message message) {
    batch.add(message);
    if (++received == total || batch.size() == BATCH) {
      if (insertUrl.isEmpty()) {
        System.out.println(PROGRESS + received);
      } else {
        Unchecked.run(this::insert);
      }
      batch.forEach(Message::ack);
      batch.clear();
    }
  }

  private void insert() throws IOException, InterruptedException {
    var body = new ByteArrayOutputStream(4 << 20);
    try (JsonGenerator json = JSON.createGenerator(body)) {
      for (Message message : batch) {
        json.writeStartObject();
        json.writeStringField("Id", UUID.randomUUID().toString());
        json.writeStringField("ClientId", "bench");
        json.writeStringField("Subject", message.getSubject());
        json.writeNumberField("CreateDateTime", Instant.now().getEpochSecond());
        json.writeFieldName("Content");
        json.writeUTF8String(message.getData(), 0, message.getData().length);
        json.writeEndObject();
      }
    }
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(insertUrl))
            .POST(HttpRequest.BodyPublishers.ofByteArray(body.toByteArray()))
            .build();
    HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
    if (response.statusCode() != 200) {
      System.err.println(response.body());
      System.exit(1);
    }
  }
}
