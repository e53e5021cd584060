/** What operators see: health, metrics, the status page, the log and Sentry. */
package io.walhouse.it.status;
