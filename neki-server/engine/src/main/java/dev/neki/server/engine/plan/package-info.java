/**
 * Gives every kind of statement a plan with its effects, without I/O. The library {@code neki-planner} plans queries and
 * writes; the packages {@code ddl}, {@code routine}, {@code copy} and {@code foreign.ddl} plan their own statements.
 */
@NullMarked
package dev.neki.server.engine.plan;

import org.jspecify.annotations.NullMarked;
