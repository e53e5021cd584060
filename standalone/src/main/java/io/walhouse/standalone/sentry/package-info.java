/**
 * Reports the failure that stopped the process to Sentry, the error tracker, without any text that
 * could hold a row or a secret.
 */
package io.walhouse.standalone.sentry;
