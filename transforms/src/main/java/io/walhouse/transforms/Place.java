package io.walhouse.transforms;

import io.walhouse.contract.Problem;

/** A part of a mapper file, as an error names it. */
record Place(String description) {

  Place inside(String part) {
    return new Place(description + ", " + part);
  }

  /** {@code what} continues a sentence, and has no full stop. */
  Problem problem(String what, String cure) {
    return new Problem(description + ": " + what + ".", cure);
  }

  /** The cause's message may hold row values, so it stays apart from {@code what}. */
  Problem problem(String what, String cure, Throwable cause) {
    return new Problem(description + ": " + what + ".", cure, cause.toString(), cause);
  }
}
