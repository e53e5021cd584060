/** The command wait and its route, over one or several sources. */
package io.walhouse.standalone.wait;
