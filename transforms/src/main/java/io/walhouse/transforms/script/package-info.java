/**
 * The interface that users' scripts are compiled against. It is public API: a change here needs an
 * upgrade step.
 */
package io.walhouse.transforms.script;
