/** What {@code walhouse verify} finds and repairs, also while rows are being written. */
package io.walhouse.it.verify;
