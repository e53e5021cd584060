package io.walhouse.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.Set;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;

/** A failed call to Postgres. The one place that classes its errors, by SQLSTATE. */
public final class PostgresException extends RuntimeException {
  static final String LOCK_NOT_AVAILABLE = "55P03";
  static final String OBJECT_IN_USE = "55006";
  public static final String NO_PRIVILEGE = "42501";

  private static final long serialVersionUID = 1;
  private static final Set<String> TRANSIENT_CLASSES = Set.of("08", "40", "53", "57");
  private static final String REJECTED = "08004";
  private static final String NO_FREE_SLOT = "53400";

  private final String state;
  private final boolean connecting;
  private final boolean answered;

  public PostgresException(SQLException cause) {
    this(cause, false);
  }

  private PostgresException(SQLException cause, boolean connecting) {
    super(
        summary(cause),
        isFromServer(cause) ? new SQLException(summary(cause), cause.getSQLState()) : cause);
    state = requireNonNullElse(cause.getSQLState(), "XX000");
    this.connecting = connecting;
    answered = isFromServer(cause);
  }

  /** For a failure to open a connection. */
  static PostgresException whileConnecting(SQLException cause) {
    return new PostgresException(cause, true);
  }

  /** For a failure of the socket that the driver did not see. */
  public static PostgresException broken(IOException cause) {
    return new PostgresException(new SQLException("The connection broke", "08006", cause));
  }

  public boolean is(String sqlState) {
    return state.equals(sqlState);
  }

  /** Whether the same call may succeed later, without anybody fixing anything. */
  public boolean isTransient() {
    return is(LOCK_NOT_AVAILABLE)
        || is(OBJECT_IN_USE)
        || isRefusedByProxy()
        || (is("55000") && isCopyOnClosedConnection())
        || (TRANSIENT_CLASSES.contains(state.substring(0, 2))
            && !is(REJECTED)
            && !is(NO_FREE_SLOT)
            && !isTls());
  }

  /** Whether the statement gave way to another transaction. */
  public boolean isLocked() {
    return is(LOCK_NOT_AVAILABLE) || is("40P01");
  }

  /** From a WAL sender, this means that the publication did not exist when a change was made. */
  public boolean isUndefinedObject() {
    return is("42704");
  }

  /** Whether no Postgres answered at the address. */
  public boolean isUnanswered() {
    return state.startsWith("08") || isRefusedByProxy();
  }

  /**
   * Whether the login got "internal error" as its answer. Neon's proxy has that one code for all
   * that it refuses, be it a server that is still waking or a wrong password.
   */
  boolean isRefusedByProxy() {
    return connecting && answered && is("XX000");
  }

  /** Whether a table or column that the statement names has gone. */
  public boolean isOutdatedName() {
    return is("42P01") || is("42703") || is("3F000");
  }

  /** Whether what the statement creates exists already, or is being created by another session. */
  public boolean isDuplicate() {
    return is("42710") || is("23505");
  }

  /** Whether a value in the statement is not, or no longer, valid for its type. */
  public boolean isBadValue() {
    return state.startsWith("22") || state.startsWith("23");
  }

  /** Whether a text has bytes that the database's encoding gives no Unicode character. */
  public boolean isUndecodable() {
    return is("22021") || is("22P05");
  }

  /** Whether the server did not answer, or is starting or stopping. */
  public boolean isUnreachable() {
    return isUnanswered() || state.startsWith("57P");
  }

  public boolean isLogin() {
    return state.startsWith("28");
  }

  public boolean isUnknownDatabase() {
    return is("3D000");
  }

  /** {@code doing} completes "Postgres failed while ...". */
  public ActionableException toActionable(String doing) {
    String what = "Postgres failed while " + doing + ": " + getMessage();
    return new ActionableException(what.endsWith(".") ? what : what + ".", fix(), this);
  }

  private String fix() {
    if (isLogin() || is(REJECTED)) {
      return "Check DATABASE_URL, or DB_USERNAME and DB_PASSWORD (database.user, database.password), DB_SSLMODE"
          + " (database.sslmode), and that pg_hba.conf admits this user from this host.";
    }
    if (isRefusedByProxy()) {
      return "If the service is still starting the server, try again. Otherwise check DATABASE_URL, or DB_HOST, DB_USERNAME and"
          + " DB_PASSWORD (database.hostname, database.user, database.password), and the service's limits.";
    }
    if (isUnknownDatabase()) {
      return "Check DATABASE_URL, or DB_NAME (database.dbname).";
    }
    if (isTls()) {
      return "Check DATABASE_URL, or DB_SSLMODE and DB_SSLROOTCERT (database.sslmode, database.sslrootcert), and"
          + " that the server's certificate names this host.";
    }
    if (state.startsWith("08")) {
      return "Check DATABASE_URL, or DB_HOST and DB_PORT (database.hostname, database.port), and that the server is running.";
    }
    if (is(NO_PRIVILEGE)) {
      return "The user needs the REPLICATION attribute, SELECT on each table, and BYPASSRLS where a"
          + " table has row-level security.";
    }
    if (is(NO_FREE_SLOT)) {
      return "Raise max_replication_slots, or drop a slot that is no longer used.";
    }
    return "Fix that in Postgres.";
  }

  /** The driver raises this itself, so there is no message from the server. */
  private boolean isCopyOnClosedConnection() {
    return getCause() instanceof PSQLException driver && driver.getServerErrorMessage() == null;
  }

  /**
   * Whether TLS could not be set up, which no retry will fix. While it connects, the driver reports
   * an unreachable server as 08001, and uses 08006 for TLS failures and for connections that were
   * cut.
   */
  public boolean isTls() {
    return connecting && is("08006") && !isCut(requireNonNull(getCause()).getCause());
  }

  private static boolean isCut(@Nullable Throwable e) {
    return e instanceof SocketException
        || e instanceof SocketTimeoutException
        || e instanceof EOFException
        || (e instanceof SSLException && e.getCause() instanceof IOException);
  }

  private static boolean isFromServer(SQLException e) {
    return e instanceof PSQLException driver && driver.getServerErrorMessage() != null;
  }

  /** Leaves out what may quote rows: detail and context, and the message of an error about data. */
  private static String summary(SQLException e) {
    if (isFromServer(e) && String.valueOf(e.getSQLState()).matches("(22|23|P0)...")) {
      return "a value was refused (SQLSTATE "
          + e.getSQLState()
          + "); the server's log has the message";
    }
    if (e instanceof PSQLException driver && driver.getServerErrorMessage() != null) {
      return String.valueOf(driver.getServerErrorMessage().getMessage());
    }
    return e.getCause() == null
        ? String.valueOf(e.getMessage())
        : e.getMessage() + " (" + e.getCause() + ")";
  }
}
