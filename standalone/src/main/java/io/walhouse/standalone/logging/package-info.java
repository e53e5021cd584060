/**
 * Configures Logback: one line for each event, as text or as JSON. Logback finds the class as a
 * service.
 */
package io.walhouse.standalone.logging;
