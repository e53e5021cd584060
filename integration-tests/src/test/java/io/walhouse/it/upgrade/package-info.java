/** Resumes from what an earlier release has stored, and records the samples of a new release. */
package io.walhouse.it.upgrade;
