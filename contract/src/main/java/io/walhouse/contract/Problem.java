package io.walhouse.contract;

import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * A failure that a person must mend. Its message gives cause and cure, and needs no stack trace.
 */
public class Problem extends ConnectException {
  private static final long serialVersionUID = 1;

  private final String what;
  private final String cure;
  private final @Nullable String row;

  /** Both texts are whole sentences without row values or secrets. */
  public Problem(String what, String cure) {
    this(what, cure, null, null);
  }

  public Problem(String what, String cure, @Nullable Throwable cause) {
    this(what, cure, null, cause);
  }

  /** {@code row} names the row or value at fault. It reaches the log, but no error tracker. */
  public Problem(String what, String cure, @Nullable String row, @Nullable Throwable cause) {
    super(what + (row == null ? "" : " (" + row + ")") + " " + cure, cause);
    this.what = what;
    this.cure = cure;
    this.row = row;
  }

  /** The same, with a further sentence of advice. */
  public Problem withCure(String more) {
    return new Problem(what, cure + " " + more, row, getCause());
  }

  public String what() {
    return what;
  }

  public @Nullable String row() {
    return row;
  }

  public String cure() {
    return cure;
  }
}
