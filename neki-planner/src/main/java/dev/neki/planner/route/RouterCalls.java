package dev.neki.planner.route;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.footprint.ClockCalls;
import java.util.Set;

/** Recognizes the calls whose values come from the router, because each shard would give its own. */
public final class RouterCalls {
    /** The functions of {@code pg_catalog} that use a sequence. */
    public static final Set<String> SEQUENCE_FUNCTIONS = Set.of("nextval", "currval", "lastval", "setval");

    private static final Set<Integer> TIME_TYPES =
            Set.of(Oid.DATE, Oid.TIME, Oid.TIMETZ, Oid.TIMESTAMP, Oid.TIMESTAMPTZ);

    private RouterCalls() {}

    /** Whether this node is a call of a sequence function. */
    public static boolean usesSequence(Scalar scalar) {
        return calls(scalar, SEQUENCE_FUNCTIONS);
    }

    /** Whether this node is a call of {@code now()} or its kin, or the literal {@code 'now'} of a date or time type. */
    public static boolean readsClock(Scalar scalar) {
        return calls(scalar, ClockCalls.FUNCTIONS)
                || (scalar instanceof Scalar.Constant constant
                        && constant.text() != null
                        && isNow(constant.type().oid(), constant.text()));
    }

    /** Whether the tree calls {@code now()} or its kin. */
    public static boolean readsClock(Rel rel) {
        return Trees.any(rel, RouterCalls::readsClock);
    }

    /** Whether this type reads this text as that time. */
    public static boolean isNow(int type, String text) {
        return TIME_TYPES.contains(type) && Scalars.isNow(text);
    }

    private static boolean calls(Scalar scalar, Set<String> names) {
        return scalar instanceof Scalar.Call call
                && call.function().isBuiltIn()
                && names.contains(call.function().name());
    }
}
