/**
 * Reads the values of Connect's and Debezium's logical types, so that records of other sources give
 * the same values as Walhouse's own.
 */
package io.walhouse.contract.logical;
