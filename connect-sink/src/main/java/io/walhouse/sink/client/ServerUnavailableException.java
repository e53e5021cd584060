package io.walhouse.sink.client;

import org.apache.kafka.connect.errors.RetriableException;

/** ClickHouse cannot serve a request now, and may later. */
public final class ServerUnavailableException extends RetriableException {
  private static final long serialVersionUID = 1;

  private final boolean answered;

  ServerUnavailableException(String message, boolean answered) {
    super(message);
    this.answered = answered;
  }

  /** Other work on the server is in the way. */
  public static ServerUnavailableException busy(String message) {
    return new ServerUnavailableException(message, true);
  }

  /** False if no answer came. The request may then have taken effect. */
  public boolean wasAnswered() {
    return answered;
  }
}
