package io.walhouse.sink.write;

import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/** How far the records of one partition have been taken. Only the host's thread uses it. */
final class PartitionCursor {
  private final TopicPartition partition;
  private final OffsetTracker offsetTracker;
  private long offset = -1;
  private int changesTaken;
  private boolean finished;

  /** Where the host says that it has read to, or -1. */
  private long hostPosition = -1;

  /** The host is to read from the next offset again, and has yet to. */
  private boolean rewound;

  PartitionCursor(TopicPartition partition, OffsetTracker offsetTracker) {
    this.partition = partition;
    this.offsetTracker = offsetTracker;
  }

  TopicPartition partition() {
    return partition;
  }

  boolean isOf(SinkRecord record) {
    return partition.partition() == record.originalKafkaPartition()
        && partition.topic().equals(record.originalTopic());
  }

  /** The offset of the record being handled, or -1 before the first. */
  long offset() {
    return offset;
  }

  /** The offset of the last record whose changes were all taken. */
  long lastFinished() {
    return finished ? offset : offset - 1;
  }

  /**
   * Moves to a record, and returns how many of its changes were taken when it was offered before.
   */
  int enter(long recordOffset, boolean offeredBefore) {
    if (!offeredBefore || recordOffset != offset) {
      changesTaken = 0;
    }
    offset = recordOffset;
    finished = false;
    rewound = false;
    return changesTaken;
  }

  void finish() {
    finished = true;
  }

  boolean hasPassed(long recordOffset) {
    return recordOffset < offset || (recordOffset == offset && finished);
  }

  void took() {
    changesTaken++;
  }

  OffsetTracker.Hold hold() {
    return offsetTracker.hold(partition, offset);
  }

  void rewind(long next) {
    offset = (rewound ? Math.min(next, offset + 1) : next) - 1;
    finished = true;
    rewound = true;
  }

  /** Notes the host's position, and returns the part of it whose records were really taken. */
  long hostIsAt(long position) {
    hostPosition = position;
    return rewound ? Math.min(position, offset + 1) : position;
  }

  boolean knowsHost() {
    return hostPosition >= 0;
  }

  /** How many offsets before this one neither the sink nor its host has seen. */
  long skippedBefore(long recordOffset) {
    return recordOffset - Math.max(offset + 1, hostPosition);
  }
}
