package io.walhouse.contract;

import static java.util.stream.Collectors.joining;

import java.util.List;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * A failure that a person must fix. Its message gives the cause and the fix, and needs no stack
 * trace.
 */
public class ActionableException extends ConnectException {
  private static final long serialVersionUID = 1;

  private final String what;
  private final String fix;
  private final @Nullable String row;
  private transient @Nullable Script script;

  /** Statements that fix the problem, and the server to run them on. */
  public record Script(Server server, List<String> statements) {}

  /** The two kinds of server. */
  public enum Server {
    POSTGRES,
    CLICKHOUSE
  }

  /** Both texts are whole sentences without row values or secrets. */
  public ActionableException(String what, String fix) {
    this(what, fix, null, null);
  }

  public ActionableException(String what, String fix, @Nullable Throwable cause) {
    this(what, fix, null, cause);
  }

  /** {@code row} names the row or value at fault. It reaches the log, but no error tracker. */
  public ActionableException(
      String what, String fix, @Nullable String row, @Nullable Throwable cause) {
    super(what + (row == null ? "" : " (" + row + ")") + " " + fix, cause);
    this.what = what;
    this.fix = fix;
    this.row = row;
  }

  /** One whose fix is {@code advice}, such as "Run:", followed by statements for Postgres. */
  public static ActionableException fixedInPostgres(
      String what, String advice, String... statements) {
    return new ActionableException(what, advice + " " + String.join("; ", statements) + ";")
        .withScript(Server.POSTGRES, statements);
  }

  /** Several problems as one. */
  public static ActionableException combine(List<ActionableException> problems) {
    return new ActionableException(
        problems.stream().map(ActionableException::what).distinct().collect(joining(" ")),
        problems.stream().map(ActionableException::fix).distinct().collect(joining(" ")));
  }

  /** Notes the statements that the fix names, for {@code check --sql}. Returns this exception. */
  public ActionableException withScript(Server server, String... statements) {
    script = new Script(server, List.of(statements));
    return this;
  }

  /** Null unless statements alone fix the problem. */
  public @Nullable Script script() {
    return script;
  }

  /** The same fix, for another cause. */
  public ActionableException withCause(String otherWhat) {
    ActionableException other = new ActionableException(otherWhat, fix, row, getCause());
    other.script = script;
    return other;
  }

  /** The same, with a further sentence of advice. */
  public ActionableException withFix(String more) {
    return new ActionableException(what, fix + " " + more, row, getCause());
  }

  public String what() {
    return what;
  }

  public @Nullable String row() {
    return row;
  }

  public String fix() {
    return fix;
  }
}
