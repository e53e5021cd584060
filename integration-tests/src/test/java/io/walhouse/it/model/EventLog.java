package io.walhouse.it.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;

/** What has happened in a run: counted by kind, and written to its log. */
final class EventLog implements AutoCloseable {
  private final Map<String, Integer> counts = new TreeMap<>();
  private final Path file;
  private final PrintWriter log;

  EventLog(Path file) throws IOException {
    this.file = file;
    Files.createDirectories(file.getParent());
    log = new PrintWriter(Files.newBufferedWriter(file, UTF_8), true);
  }

  synchronized void count(String what) {
    counts.merge(what, 1, Integer::sum);
  }

  /** Counts and logs. */
  void note(String what, String... details) {
    count(what);
    write(Instant.now() + " MODEL " + what + " " + String.join(" ", details));
  }

  void write(String text) {
    log.println(text);
  }

  /** The sum of the kinds that start with these words. */
  synchronized int of(String prefix) {
    return counts.entrySet().stream()
        .filter(count -> count.getKey().startsWith(prefix))
        .mapToInt(Map.Entry::getValue)
        .sum();
  }

  @Override
  public synchronized String toString() {
    return of("kills") + " kills, " + counts + ". Log: " + file;
  }

  @Override
  public void close() {
    log.close();
  }
}
