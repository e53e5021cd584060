package io.walhouse.source.nats;

/**
 * Recognises the protocol error by which a server refuses a subject. An {@code -ERR} of the NATS
 * protocol has no code: its fixed opening words are its identifier. This is the only place that
 * reads them.
 */
final class PermissionViolation {
  private static final String ANY = "Permissions Violation";
  private static final String SUBSCRIPTION = ANY + " for Subscription";

  private PermissionViolation() {}

  static boolean is(String protocolError) {
    return protocolError.startsWith(ANY);
  }

  /** Whether it refuses a configured subject. Core NATS works without the client's own inboxes. */
  static boolean refusesSubject(String protocolError) {
    return protocolError.startsWith(SUBSCRIPTION) && !protocolError.contains("_INBOX.");
  }
}
