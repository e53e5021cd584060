/**
 * What the integration tests share: servers, a Connect cluster, and a pipeline under either host.
 */
package io.walhouse.it.support;
