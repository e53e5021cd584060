package io.walhouse.standalone.status;

import io.walhouse.contract.Op;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.SlotReport;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How one source and its sink are doing now. Null stands for what is not known. */
public record PipelineStatus(
    String source,
    PipelineState state,
    StatusReport.@Nullable Trouble trouble,
    @Nullable Double lagSeconds,
    @Nullable SlotReport slot,
    List<JobReport> jobs,
    List<TableHold> holds,
    List<TableName> left,
    StatusReport.@Nullable Trouble mapperProblem,
    SinkStatus sink) {

  public static String name(SinkStatus.Written written) {
    return written.database() + "." + written.table();
  }

  public static long rows(SinkStatus.Written written, Op op) {
    return written.rows().getOrDefault(op.name(), 0L);
  }

  static long rows(SinkStatus.Written written) {
    return Stream.of(Op.values()).filter(Op::isRow).mapToLong(op -> rows(written, op)).sum();
  }

  long totalRows() {
    return sink.destinations().stream().mapToLong(PipelineStatus::rows).sum();
  }
}
