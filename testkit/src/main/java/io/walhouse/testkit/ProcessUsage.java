package io.walhouse.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** What a running process has consumed. */
public final class ProcessUsage {
  private ProcessUsage() {}

  /** User and system time of all its threads. */
  public static Duration cpuTime(long pid) {
    return ProcessHandle.of(pid)
        .flatMap(process -> process.info().totalCpuDuration())
        .orElseThrow(() -> new IllegalStateException("Process " + pid + " is not running"));
  }

  /** The same with that of its children, running or ended: all of a Postgres server. Linux only. */
  public static Duration familyCpuTime(long pid) {
    Duration running =
        ProcessHandle.of(pid).stream()
            .flatMap(ProcessHandle::children)
            .flatMap(child -> child.info().totalCpuDuration().stream())
            .reduce(cpuTime(pid), Duration::plus);
    String stat = Unchecked.get(() -> Files.readString(Path.of("/proc/" + pid + "/stat")));
    String[] afterName = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
    // cutime and cstime, in hundredths of a second.
    return running.plusMillis(10 * (Long.parseLong(afterName[13]) + Long.parseLong(afterName[14])));
  }

  /** The most bytes it has had resident. Linux only. */
  public static long peakRss(long pid) {
    return memory(pid, "VmHWM:");
  }

  /** The bytes it has resident now. Linux only. */
  public static long rss(long pid) {
    return memory(pid, "VmRSS:");
  }

  private static long memory(long pid, String label) {
    return Unchecked.get(() -> Files.readAllLines(Path.of("/proc/" + pid + "/status"))).stream()
        .filter(line -> line.startsWith(label))
        .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
        .findAny()
        .orElseThrow(() -> new IllegalStateException("Process " + pid + " is not running"));
  }
}
