package dev.neki.planner.route;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.clock.ClockCalls;
import dev.neki.planner.clock.NowLiteral;
import dev.neki.planner.plan.RouteParameter;
import java.util.Collection;
import java.util.Set;

/** Recognizes the calls whose values come from the router, because each shard would give its own. */
public final class RouterCalls {
    /** The functions of {@code pg_catalog} that use a sequence. */
    public static final Set<String> SEQUENCE_FUNCTIONS = Set.of("nextval", "currval", "lastval", "setval");

    private RouterCalls() {}

    /** Whether this node is a call of a sequence function. */
    public static boolean usesSequence(Scalar scalar) {
        return calls(scalar, SEQUENCE_FUNCTIONS);
    }

    /** Whether this node is a call of {@code now()} or a similar function, or the literal {@code 'now'} of a date or time type. */
    public static boolean readsClock(Scalar scalar) {
        return calls(scalar, ClockCalls.FUNCTIONS)
                || (scalar instanceof Scalar.Constant constant
                        && constant.text() != null
                        && NowLiteral.matches(constant.type().oid(), constant.text()));
    }

    /** Whether the tree calls {@code now()} or a similar function. */
    public static boolean readsClock(Rel rel) {
        return Trees.any(rel, RouterCalls::readsClock);
    }

    /** Whether this node is a call of {@code pg_backend_pid()} or a similar function, which no shard can answer. */
    public static boolean readsSession(Scalar scalar) {
        return calls(scalar, RouteParameter.SessionValue.FUNCTIONS);
    }

    /** Whether the tree has such a call. */
    public static boolean readsSession(Rel rel) {
        return Trees.any(rel, RouterCalls::readsSession);
    }

    private static boolean calls(Scalar scalar, Collection<String> names) {
        return scalar instanceof Scalar.Call call
                && call.function().isBuiltIn()
                && names.contains(call.function().name());
    }
}
