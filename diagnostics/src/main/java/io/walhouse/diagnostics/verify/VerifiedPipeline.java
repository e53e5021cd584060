package io.walhouse.diagnostics.verify;

import io.walhouse.contract.TableName;
import io.walhouse.diagnostics.DeployedPipeline;
import java.util.List;

/** What {@link Verifier} needs of the host. */
public interface VerifiedPipeline extends DeployedPipeline {

  /** Has the source backfill some keys or, without any, the whole table. Returns the job's id. */
  int startBackfill(TableName table, List<List<String>> keys);

  /**
   * A text that changes as the sink consumes a topic. Throws if the sink is not running. Only for a
   * pipeline that {@link #usesKafka}.
   */
  String sinkOffsets(String topic);
}
