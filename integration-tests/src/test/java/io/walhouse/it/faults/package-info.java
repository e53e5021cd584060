/**
 * One fault at a time: crashes, outages, lost WAL, locks and restored servers. The package {@code
 * model} mixes them at random.
 */
package io.walhouse.it.faults;
