/** The names that Postgres gives columns. This package needs only the parser, so every other one may use it. */
@NullMarked
package dev.neki.planner.naming;

import org.jspecify.annotations.NullMarked;
