/** A row as Postgres sends it, before its values are decoded. */
package io.walhouse.source.value;
