package io.walhouse.contract.runtime;

import static java.util.Objects.requireNonNullElse;

/** The version of Walhouse. */
public final class ReleaseVersion {
  private ReleaseVersion() {}

  public static String version() {
    return requireNonNullElse(
        ReleaseVersion.class.getPackage().getImplementationVersion(), "unreleased");
  }
}
