package io.walhouse.source.catalog;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;

/**
 * A problem of one table that the catalog shows.
 *
 * @param table its OID
 */
public record TableProblem(long table, TableName name, ActionableException error) {}
