/**
 * What a host may tell the source and learn from it: sealed commands and read-only reports. These
 * are plain values, which depend on nothing else in the source.
 */
package io.walhouse.source.api;
