/**
 * The interpreter of PL/pgSQL, for code that no one shard can run.
 *
 * <p>It keeps the variables and the flow of control, and hands all SQL to the executor with the variables as typed
 * parameters. {@link dev.neki.server.plpgsql.PlpgsqlInterpreter} makes an {@code Activation} for each run of a body.
 * {@code Steps} walks the body; {@code Substitution} puts parameters in place of variables; {@code Expressions} and
 * {@code Casts} compute values, in the router where the evaluator is exact and otherwise on a shard.
 */
@NullMarked
package dev.neki.server.plpgsql;

import org.jspecify.annotations.NullMarked;
