/**
 * The pipelines that are measured: Walhouse under each host, and its peers. A further one is a
 * {@code MeasuredPipeline} and a constant of {@code PipelineKind}.
 */
package io.walhouse.bench.pipeline;
