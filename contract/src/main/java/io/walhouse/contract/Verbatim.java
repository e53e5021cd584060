package io.walhouse.contract;

/**
 * Postgres' own text for a value that its kind, or JSON on the way, cannot carry: NaN, an infinity,
 * a float's minus zero, a date outside the years 1 to 9999, an array that has several dimensions or
 * does not start at 1. The sink decides whether the destination can store it.
 */
public record Verbatim(String text) {
  /** Stands in {@link Change#logged} for a large value that an update left alone. */
  public static final Verbatim UNTOUCHED = new Verbatim("untouched");
}
