package io.walhouse.transforms;

import io.walhouse.contract.ActionableException;

/** A part of a mapper file, as an error names it. */
record MapperLocation(String description) {

  MapperLocation inside(String part) {
    return new MapperLocation(description + ", " + part);
  }

  /** {@code what} continues a sentence, and has no full stop. */
  ActionableException problem(String what, String fix) {
    return new ActionableException(description + ": " + what + ".", fix);
  }

  /** The cause's message may hold row values, so it stays apart from {@code what}. */
  ActionableException problem(String what, String fix, Throwable cause) {
    return new ActionableException(description + ": " + what + ".", fix, cause.toString(), cause);
  }
}
