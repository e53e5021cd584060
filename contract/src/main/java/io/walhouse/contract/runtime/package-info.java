/**
 * Small tools that every connector needs while it runs: threads, polling, a cache, JMX names, and
 * the interface by which a host drains a source.
 */
package io.walhouse.contract.runtime;
