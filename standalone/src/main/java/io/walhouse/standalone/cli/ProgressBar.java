package io.walhouse.standalone.cli;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;
import picocli.CommandLine.Help.Ansi;

/** A bar with rate and time left: redrawn on a terminal, and a line now and then elsewhere. */
final class ProgressBar {
  private static final int WIDTH = 30;
  private static final long LINE_NANOS = 5_000_000_000L;

  private final PrintWriter out;
  private final boolean terminal = Ansi.AUTO.enabled();
  private final long started = System.nanoTime();
  private long lastLine = started;
  private long first = -1;

  ProgressBar(PrintWriter out) {
    this.out = out;
  }

  void show(long done, long total, boolean last) {
    long now = System.nanoTime();
    first = first < 0 ? done : Math.min(first, done);
    String line = line(done, total, (long) ((done - first) * 1e9 / Math.max(1, now - started)));
    if (terminal) {
      out.print("\r" + line + "\033[K" + (last ? "\n" : ""));
    } else if (last || now - lastLine >= LINE_NANOS) {
      out.println(line);
      lastLine = now;
    }
    out.flush();
  }

  static String line(long done, long total, long rate) {
    double share = total == 0 ? 0 : Math.min(1, (double) done / total);
    int filled = (int) (share * WIDTH);
    Duration left = Duration.ofSeconds(rate == 0 ? 0 : Math.max(0, total - done) / rate);
    return String.format(
        Locale.ROOT,
        "[%s%s] %3d%%  %,d of %,d rows  %,d rows/s  %s left",
        "#".repeat(filled),
        "-".repeat(WIDTH - filled),
        (int) (share * 100),
        done,
        total,
        rate,
        rate == 0 && done < total
            ? "?"
            : "%d:%02d:%02d".formatted(left.toHours(), left.toMinutesPart(), left.toSecondsPart()));
  }
}
