package io.walhouse.standalone.status;

import io.walhouse.contract.Op;
import io.walhouse.sink.SinkStatus;
import io.walhouse.source.state.Job;
import io.walhouse.source.wal.Slot;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How one source and its sink are doing now. Null stands for what is not known. */
public record Reading(
    String source,
    Phase phase,
    Report.@Nullable Trouble trouble,
    @Nullable Double lagSeconds,
    @Nullable Slot slot,
    List<Job> jobs,
    SinkStatus sink) {

  public static long rows(SinkStatus.Written written, Op op) {
    return written.rows().getOrDefault(op.name(), 0L);
  }

  long rows() {
    return sink.destinations().stream()
        .flatMapToLong(
            written -> Stream.of(Op.values()).filter(Op::isRow).mapToLong(op -> rows(written, op)))
        .sum();
  }

  static boolean isCopying(List<Job> jobs) {
    return jobs.stream().anyMatch(job -> job.status().isActive());
  }
}
