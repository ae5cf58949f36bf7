/** The format of the catalog objects that ship inside the planner's jar. */
@NullMarked
package dev.neki.planner.bundle;

import org.jspecify.annotations.NullMarked;
