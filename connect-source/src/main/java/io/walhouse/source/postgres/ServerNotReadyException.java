package io.walhouse.source.postgres;

/** The server cannot serve this pipeline yet, but may soon. */
public final class ServerNotReadyException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public ServerNotReadyException(String reason) {
    super(reason);
  }
}
