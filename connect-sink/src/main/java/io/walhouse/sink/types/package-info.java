/**
 * ClickHouse's column types: how they are written, which one a Postgres type gets, and which widen
 * to which.
 */
package io.walhouse.sink.types;
