package io.walhouse.sink.client;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Keeps for a few seconds what the server has said about something that seldom changes. */
final class RecentAnswers<K, V> {
  private static final long LIFE_NANOS = Duration.ofSeconds(10).toNanos();

  private record Answer<V>(V value, long askedNanos) {}

  private final Map<K, Answer<V>> answers = new ConcurrentHashMap<>();

  V get(K key, Supplier<V> question) {
    long now = System.nanoTime();
    Answer<V> answer = answers.get(key);
    if (answer == null || now - answer.askedNanos > LIFE_NANOS) {
      answers.values().removeIf(old -> now - old.askedNanos > LIFE_NANOS);
      answer = new Answer<>(question.get(), now);
      answers.put(key, answer);
    }
    return answer.value;
  }

  void forget(K key) {
    answers.remove(key);
  }
}
