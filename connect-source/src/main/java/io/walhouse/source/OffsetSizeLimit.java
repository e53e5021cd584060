package io.walhouse.source;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.state.SourceOffset;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stops a source whose offset outgrows a Kafka message. The worker would only log that it cannot
 * store the offset, and the slot would then keep all WAL while the task seems to run.
 */
final class OffsetSizeLimit {

  private static final Logger LOG = LoggerFactory.getLogger(OffsetSizeLimit.class);
  private static final long CHECK_NANOS = 30_000_000_000L;
  private static final double WARNING_SHARE = 0.8;

  private final int maxBytes;
  private long nextCheck = System.nanoTime();
  private int checkedTables;
  private boolean warned;

  OffsetSizeLimit(int maxBytes) {
    this.maxBytes = maxBytes;
  }

  /**
   * Measuring is slow, so it is done now and then, and whenever the tables have grown by a tenth.
   */
  void check(SourceOffset offset) {
    int tables = offset.state().tables().size();
    if (System.nanoTime() - nextCheck < 0 && tables <= checkedTables + checkedTables / 10) {
      return;
    }
    int bytes = offset.bytes();
    checkedTables = tables;
    nextCheck = System.nanoTime() + CHECK_NANOS;
    if (bytes > maxBytes) {
      throw problem(bytes, tables);
    }
    if (bytes > maxBytes * WARNING_SHARE && !warned) {
      LOG.warn("The source will stop at its limit. {}", problem(bytes, tables).getMessage());
      warned = true;
    }
  }

  private ActionableException problem(int bytes, int tables) {
    return new ActionableException(
        "The offset takes %d bytes for %d tables, and %s allows %d."
            .formatted(bytes, tables, SourceSettings.MAX_OFFSET_BYTES, maxBytes),
        "Select fewer tables with table.include.list, and give the others a source of their own. Or raise max.request.size on the workers, max.message.bytes on their offset topic, and then "
            + SourceSettings.MAX_OFFSET_BYTES
            + ". While the source is stopped, its slot keeps WAL.");
  }
}
