/**
 * Helps connectors to read what users write: JSON files, groups of settings, and the errors for
 * settings that would have no effect.
 */
package io.walhouse.contract.config;
