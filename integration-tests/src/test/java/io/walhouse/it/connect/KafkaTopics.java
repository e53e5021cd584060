package io.walhouse.it.connect;

import io.walhouse.it.support.SharedCluster;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The first partition of topics on the shared broker, as other clients see it. */
final class KafkaTopics {
  private static final Map<String, Object> BROKER =
      Map.of("bootstrap.servers", SharedCluster.BROKER.bootstrapServers());
  private static final Admin ADMIN = Admin.create(BROKER);

  private KafkaTopics() {}

  static void send(String topic, String key, String... values) {
    try (var producer =
        new KafkaProducer<>(BROKER, new StringSerializer(), new StringSerializer())) {
      for (String value : values) {
        Unchecked.get(() -> producer.send(new ProducerRecord<>(topic, 0, key, value)).get());
      }
    }
  }

  /** Waits for at least so many records. */
  static List<ConsumerRecord<String, String>> read(String topic, long count) {
    try (var consumer =
        new KafkaConsumer<>(BROKER, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(first(topic)));
      consumer.seekToBeginning(consumer.assignment());
      var records = new ArrayList<ConsumerRecord<String, String>>();
      Waits.await(count + " records in " + topic)
          .until(
              () -> {
                consumer.poll(Duration.ofMillis(100)).forEach(records::add);
                return records.size() >= count;
              });
      return records;
    }
  }

  static long end(String topic) {
    return ask(admin ->
            admin
                .listOffsets(Map.of(first(topic), OffsetSpec.latest()))
                .partitionResult(first(topic)))
        .offset();
  }

  /** Does what retention would do to all that the topic holds. */
  static void expire(String topic) {
    ask(admin -> admin.deleteRecords(Map.of(first(topic), RecordsToDelete.beforeOffset(-1))).all());
  }

  static void delete(String topic) {
    ask(admin -> admin.deleteTopics(List.of(topic)).all());
  }

  /** Moves a stopped sink's offset. */
  static void seek(String sink, String topic, long offset) {
    Waits.await("an empty group")
        .ignoreExceptions()
        .untilAsserted(
            () ->
                ask(
                    admin ->
                        admin
                            .alterConsumerGroupOffsets(
                                group(sink), Map.of(first(topic), new OffsetAndMetadata(offset)))
                            .all()));
  }

  /** All that the topic holds now. */
  static List<ConsumerRecord<String, String>> all(String topic) {
    try (var consumer =
        new KafkaConsumer<>(BROKER, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(first(topic)));
      consumer.seekToBeginning(consumer.assignment());
      long end = consumer.endOffsets(consumer.assignment()).get(first(topic));
      var records = new ArrayList<ConsumerRecord<String, String>>();
      Waits.await("the end of " + topic)
          .until(
              () -> {
                consumer.poll(Duration.ofMillis(100)).forEach(records::add);
                return consumer.position(first(topic)) >= end;
              });
      return records;
    }
  }

  /** Waits for a record whose value has this text. */
  static void await(String topic, String text) {
    Waits.await(text + " in " + topic)
        .ignoreExceptions()
        .until(
            () ->
                end(topic) > 0
                    && all(topic).stream()
                        .anyMatch(record -> String.valueOf(record.value()).contains(text)));
  }

  static void set(String topic, String setting, String value) {
    var change = new AlterConfigOp(new ConfigEntry(setting, value), AlterConfigOp.OpType.SET);
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    ask(admin -> admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all());
    Waits.await("the new " + setting)
        .until(
            () -> ask(admin -> admin.describeConfigs(List.of(resource)).all()).get(resource),
            config -> config.get(setting).value().equals(value));
  }

  /** The offset that a sink has committed, or -1. */
  static long committed(String sink, String topic) {
    var offset =
        ask(admin -> admin.listConsumerGroupOffsets(group(sink)).partitionsToOffsetAndMetadata())
            .get(first(topic));
    return offset == null ? -1 : offset.offset();
  }

  /** The ids of a sink's consumers that have partitions. One that joins again gets another. */
  static List<String> members(String sink) {
    return ask(admin -> admin.describeConsumerGroups(List.of(group(sink))).all())
        .get(group(sink))
        .members()
        .stream()
        .filter(member -> !member.assignment().topicPartitions().isEmpty())
        .map(MemberDescription::consumerId)
        .toList();
  }

  private static String group(String sink) {
    return "connect-" + sink;
  }

  private static TopicPartition first(String topic) {
    return new TopicPartition(topic, 0);
  }

  private static <T> T ask(Function<Admin, KafkaFuture<T>> question) {
    return Unchecked.get(() -> question.apply(ADMIN).get());
  }
}
