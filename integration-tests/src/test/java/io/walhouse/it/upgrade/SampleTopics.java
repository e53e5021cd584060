package io.walhouse.it.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.it.support.SharedCluster;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Takes a sample's records from the shared broker, and puts them back at the same offsets. */
final class SampleTopics {
  private static final Map<String, Object> BROKER =
      Map.of("bootstrap.servers", SharedCluster.BROKER.bootstrapServers());

  private SampleTopics() {}

  static StoredSample.Topic read(String topic, long first) {
    var partition = new TopicPartition(topic, 0);
    List<StoredSample.Message> messages = new ArrayList<>();
    try (var consumer =
        new KafkaConsumer<>(BROKER, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, first);
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      Waits.await("the end of " + topic)
          .until(
              () -> {
                for (ConsumerRecord<String, String> record :
                    consumer.poll(Duration.ofMillis(100))) {
                  Map<String, String> headers = new TreeMap<>();
                  record
                      .headers()
                      .forEach(
                          header ->
                              headers.put(
                                  header.key(),
                                  header.value() == null
                                      ? null
                                      : new String(header.value(), UTF_8)));
                  messages.add(new StoredSample.Message(record.key(), record.value(), headers));
                }
                return consumer.position(partition) >= end;
              });
    }
    return new StoredSample.Topic(topic, first, messages);
  }

  /** The records before the first are gone, as after retention. */
  static void write(List<StoredSample.Topic> topics, SampleRenumbering renumbering) {
    try (var admin = Admin.create(BROKER);
        var producer =
            new KafkaProducer<>(BROKER, new StringSerializer(), new StringSerializer())) {
      List<NewTopic> created =
          topics.stream().map(topic -> new NewTopic(topic.name(), 1, (short) 1)).toList();
      Unchecked.get(() -> admin.createTopics(created).all().get());
      for (StoredSample.Topic topic : topics) {
        List<Future<?>> sent = new ArrayList<>();
        for (long offset = 0; offset < topic.first(); offset++) {
          sent.add(producer.send(new ProducerRecord<>(topic.name(), "")));
        }
        for (StoredSample.Message message : topic.records()) {
          var record =
              new ProducerRecord<>(
                  topic.name(), renumbering.text(message.key()), renumbering.text(message.value()));
          message
              .headers()
              .forEach(
                  (key, value) ->
                      record.headers().add(key, value == null ? null : value.getBytes(UTF_8)));
          sent.add(producer.send(record));
        }
        sent.forEach(result -> Unchecked.get(result::get));
        var expired =
            Map.of(
                new TopicPartition(topic.name(), 0), RecordsToDelete.beforeOffset(topic.first()));
        Unchecked.get(() -> admin.deleteRecords(expired).all().get());
      }
    }
  }
}
