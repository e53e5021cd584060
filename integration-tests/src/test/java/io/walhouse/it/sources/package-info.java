/** Several Postgres databases that feed one sink, under both hosts. */
package io.walhouse.it.sources;
