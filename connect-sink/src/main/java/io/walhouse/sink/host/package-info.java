/**
 * What the sink and the program that hosts it tell each other: what the host can do, and the status
 * of the sink.
 */
package io.walhouse.sink.host;
