package dev.neki.planner.route;

import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.Volatility;

/** Has a shard raise the error {@code insufficient_privilege}, where the router has found that Postgres would. */
public final class Denial {
    private Denial() {}

    /** Returns a condition that fails with the message when it is evaluated. */
    public static Scalar of(String message) {
        Template call = Template.builder()
                .text("__neki.deny(")
                .operand(Scalar.Constant.of(message, SqlType.TEXT))
                .text(")")
                .build();
        return new Scalar.Opaque(call, SqlType.BOOLEAN, Volatility.VOLATILE);
    }
}
