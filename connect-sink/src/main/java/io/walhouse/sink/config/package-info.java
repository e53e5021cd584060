/**
 * The sink's settings, and the forms in which a ClickHouse address can be written. It depends on no
 * other package of the sink.
 */
package io.walhouse.sink.config;
