/** Tells what a statement reads, writes, takes and returns, from a catalog alone. {@link dev.neki.planner.analysis.Analyzer} is the entry. */
@NullMarked
package dev.neki.planner.analysis;

import org.jspecify.annotations.NullMarked;
