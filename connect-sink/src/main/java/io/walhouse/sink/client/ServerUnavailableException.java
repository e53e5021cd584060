package io.walhouse.sink.client;

import org.apache.kafka.connect.errors.RetriableException;

/** ClickHouse cannot serve a request now, and may later. */
public final class ServerUnavailableException extends RetriableException {
  private static final long serialVersionUID = 1;

  private final boolean answered;
  private final boolean missedSession;

  ServerUnavailableException(String message, boolean answered) {
    this(message, answered, false);
  }

  ServerUnavailableException(String message, boolean answered, boolean missedSession) {
    super(message);
    this.answered = answered;
    this.missedSession = missedSession;
  }

  /** Other work on the server is in the way. */
  public static ServerUnavailableException busy(String message) {
    return new ServerUnavailableException(message, true);
  }

  /** Whether the request was not run, because the server could not give it its HTTP session. */
  boolean missedSession() {
    return missedSession;
  }

  /**
   * False if no answer came, or one that leaves the outcome open. The request may then have taken
   * effect.
   */
  public boolean wasAnswered() {
    return answered;
  }
}
