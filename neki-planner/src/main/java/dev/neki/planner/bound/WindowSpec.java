package dev.neki.planner.bound;

import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What follows {@code OVER}, with named windows resolved.
 *
 * @param frame null for the default frame
 */
public record WindowSpec(
        List<Scalar> partition,
        List<SortKey> order,
        @Nullable WindowFrame frame) {
    public WindowSpec map(UnaryOperator<Scalar> rewrite) {
        return new WindowSpec(
                Lists.map(partition, rewrite),
                SortKey.map(order, rewrite),
                Lists.optional(frame, clause -> clause.map(rewrite)));
    }
}
