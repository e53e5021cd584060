package io.walhouse.source.api;

/**
 * What a running source made of a {@link SourceCommand}.
 *
 * @param state just after the command. It is durable once the stored state has reached its
 *     revision.
 */
public record CommandResult(boolean changed, StateReport state) {}
