/** The command remove: drops what a pipeline keeps in Postgres, and its offset. */
package io.walhouse.standalone.remove;
