package io.walhouse.contract;

import static java.util.Objects.requireNonNullElse;

/** The version of Walhouse. */
public final class Release {
  private Release() {}

  public static String version() {
    return requireNonNullElse(Release.class.getPackage().getImplementationVersion(), "unreleased");
  }
}
