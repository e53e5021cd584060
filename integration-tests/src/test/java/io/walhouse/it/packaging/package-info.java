/** What the built archives contain, and which plugins a worker finds in them. */
package io.walhouse.it.packaging;
