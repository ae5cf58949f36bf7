package dev.neki.eval.operator;

import dev.neki.eval.expression.Expr;
import dev.neki.eval.row.Column;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a join computes, whichever algorithm runs it.
 *
 * @param keys none for a nested loop
 * @param condition what a pair must also pass, over the left's fields followed by the right's
 * @param output the fields to give, as indexes into those that the type describes
 */
public record JoinSpec(
        JoinType type, List<JoinKey> keys, @Nullable Expr condition, List<Integer> output) {
    public JoinSpec {
        // The key that can be unknown goes last, so that the others form a prefix.
        keys = keys.stream()
                .sorted(Comparator.comparing(key -> key.nulls() == JoinKey.Nulls.UNKNOWN))
                .toList();
        output = List.copyOf(output);
    }

    boolean isNullAware() {
        return !keys.isEmpty() && keys.getLast().nulls() == JoinKey.Nulls.UNKNOWN;
    }

    /** Returns the columns that the join gives. */
    public List<Column> columns(List<Column> left, List<Column> right) {
        List<Column> all = new ArrayList<>(left);
        all.addAll(type.pairsRows() ? right : List.of());
        return output.stream().map(all::get).toList();
    }
}
