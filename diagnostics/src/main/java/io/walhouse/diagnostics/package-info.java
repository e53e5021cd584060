/**
 * Inspects a pipeline from outside, under either host. The subpackages implement the commands check
 * and verify, and reach the host only through DeployedPipeline and its subtypes.
 */
package io.walhouse.diagnostics;
