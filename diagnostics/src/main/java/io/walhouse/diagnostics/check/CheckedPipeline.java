package io.walhouse.diagnostics.check;

import io.walhouse.diagnostics.DeployedPipeline;
import java.util.List;

/** What {@link PipelineCheck} needs of the host. */
public interface CheckedPipeline extends DeployedPipeline {

  /** The sources, which may include some of other kinds. */
  List<? extends ConfiguredConnector> sources();

  ConfiguredConnector sink();

  /** A connector's settings, before any server is asked. */
  interface ConfiguredConnector {
    String name();

    boolean isPostgresSource();

    /** Throws if some settings would have no effect. */
    void refuseUnknownSettings();

    /** What is lost with these settings, in sentences for the user. */
    List<String> losses();
  }
}
