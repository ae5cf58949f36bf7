package dev.neki.planner.route;

import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Routine;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Optional;

/**
 * Says which of a statement's calls of the users' functions the router runs itself.
 *
 * @param withSequences whether calls of sequence functions {@link #occurIn count} too, so that the query around each runs row by row
 */
public record InterpretedCalls(Placements placements, Footprints footprints, Level level, boolean withSequences) {
    public InterpretedCalls(Placements placements, Footprints footprints, Level level) {
        this(placements, footprints, level, false);
    }
    /** How many calls the router takes. Each level includes those before it. */
    public enum Level {
        /** None: a call that no shard can run is refused. */
        NONE,
        /** Those that no shard can run. */
        AS_NEEDED,
        /** Those of volatile functions, which must see what the router has written for the rows before. */
        VOLATILE,
        /** All that it can, for tests. */
        ALL
    }

    /** Returns a call, an operator or a cast as a call of its function, if the router runs that unless a route takes it. */
    public Optional<Scalar.Call> of(Scalar node) {
        return asCall(node).filter(call -> {
            PgFunction function = definition(call);
            ShardId home = placements.topology().authoritativeShard();
            return level != Level.NONE
                    && (isForced(function)
                            || footprints
                                    .of(function)
                                    .hosts(placements, List.of(home))
                                    .isEmpty());
        });
    }

    /** Whether a node of this tree is such a call. */
    public boolean occurIn(Rel rel) {
        return Trees.any(rel, this::runsInRouter);
    }

    /** Whether a node of this expression, or of a subquery in it, is such a call. */
    public boolean occurIn(Scalar scalar) {
        return Scalars.any(
                scalar, node -> runsInRouter(node) || (node instanceof Subquery subquery && occurIn(subquery.query())));
    }

    /** Whether this node itself is such a call. */
    public boolean runsInRouter(Scalar node) {
        return of(node).isPresent() || (withSequences && RouterCalls.usesSequence(node));
    }

    /** Whether such a call in this tree may change what other functions read. */
    public boolean mayWriteIn(Rel rel) {
        return Trees.any(
                rel,
                node -> of(node).map(call -> footprints.of(definition(call)))
                        .filter(does -> does.mayWrite() || does.mayChangeSession())
                        .isPresent());
    }

    /** Whether a tree calls a volatile function that changes a setting, which its calls for the rows of other shards must see. */
    public boolean changeSettingsIn(Rel rel) {
        return Trees.any(
                rel,
                node -> asCall(node)
                        .map(this::definition)
                        .filter(function -> function.volatility() == Volatility.VOLATILE
                                && footprints.of(function).has(Footprint.Trait.SETTINGS))
                        .isPresent());
    }

    /** Whether the router runs a call in this node's own expressions even where a shard could. */
    boolean areForcedIn(Rel rel) {
        return level.compareTo(Level.VOLATILE) >= 0
                && rel.scalars().stream()
                        .anyMatch(scalar -> Scalars.any(
                                scalar,
                                node -> asCall(node)
                                        .map(this::definition)
                                        .filter(this::isForced)
                                        .isPresent()));
    }

    private boolean isForced(PgFunction function) {
        return level == Level.ALL || (level == Level.VOLATILE && function.volatility() == Volatility.VOLATILE);
    }

    private Optional<Scalar.Call> asCall(Scalar node) {
        FunctionRef function = switch (node) {
            case Scalar.Call call -> call.function();
            case Scalar.Operation operation -> operation.operator().function();
            case Scalar.Cast cast
            when cast.method() == Scalar.Cast.Method.FUNCTION && cast.type().modifier() < 0 -> cast.function();
            default -> null;
        };
        if (function == null
                || function.oid() == 0
                || (function.isBuiltIn() && function.volatility() != Volatility.VOLATILE)) {
            return Optional.empty();
        }
        Scalar.Call call =
                node instanceof Scalar.Call given ? given : new Scalar.Call(function, node.children(), node.type());
        PgFunction definition = definition(call);
        // The function of a cast may also take the modifier, and whether the cast is explicit.
        boolean complete = node instanceof Scalar.Call
                || definition.argumentTypes().size() == call.arguments().size();
        return complete
                        && call.type().isInferred()
                        && (Routine.isInterpretable(definition)
                                || !Routine.queryArguments(definition).isEmpty())
                ? Optional.of(call)
                : Optional.empty();
    }

    private PgFunction definition(Scalar.Call call) {
        return placements.catalog().function(call.function().oid());
    }
}
