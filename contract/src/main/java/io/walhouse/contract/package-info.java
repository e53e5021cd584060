/**
 * The changes that the source, the mapper and the sink exchange: {@link
 * io.walhouse.contract.Change}, the shape of its table, and its version. Several of these records
 * are stored as JSON, so the names of their components are fixed.
 */
package io.walhouse.contract;
