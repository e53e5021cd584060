/**
 * The command check: a dry run of the source and the sink, which reports problems, missing
 * privileges and the DDL that a start would run. Start reading at PipelineCheck.
 */
package io.walhouse.diagnostics.check;
