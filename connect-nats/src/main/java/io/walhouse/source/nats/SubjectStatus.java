package io.walhouse.source.nats;

/**
 * A subscription's messages since the task's start. Each that was received is confirmed, dropped or
 * held.
 */
public record SubjectStatus(
    String subject, String table, long received, long confirmed, long dropped) {
  public long held() {
    return received - confirmed - dropped;
  }
}
