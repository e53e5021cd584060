package io.walhouse.sink.write;

import org.apache.kafka.connect.errors.RetriableException;

/** The sink cannot take more records yet. Connect logs each of these, so it has no stack trace. */
final class BufferFullException extends RetriableException {
  private static final long serialVersionUID = 1;

  BufferFullException(String message) {
    super(message);
  }

  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
