/**
 * What reaches ClickHouse for each kind of row, value and DDL. Every test here runs under both
 * hosts.
 */
package io.walhouse.it.behaviour;
