package dev.neki.planner.write;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.route.RouterCalls;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** Finds and replaces parts of a statement's tree, through the bodies of subqueries. */
final class WriteTrees {
    private WriteTrees() {}

    static <T> List<T> find(Rel root, Class<T> type) {
        List<T> found = new ArrayList<>();
        Consumer<Object> collect = node -> {
            if (type.isInstance(node)) {
                found.add(type.cast(node));
            }
        };
        Trees.walk(root, collect::accept, collect::accept);
        return found;
    }

    static List<Integer> types(Rel rel) {
        return rel.outputs().stream().map(column -> column.type().oid()).toList();
    }

    static boolean usesSequence(Rel root) {
        return find(root, Scalar.Call.class).stream().anyMatch(RouterCalls::usesSequence);
    }

    /** Whether the subtree reads rows that the router holds. */
    static boolean readsStage(Rel root) {
        return !find(root, Rel.Input.class).isEmpty();
    }

    static boolean isMergeAction(Scalar node) {
        return node instanceof Scalar.Opaque opaque
                && opaque.template().fragments().getFirst().equalsIgnoreCase("merge_action()");
    }

    /** Replaces the topmost nodes for which the function has a replacement. */
    static Rel replace(Rel rel, Function<Rel, Optional<Rel>> replacement) {
        return replacement
                .apply(rel)
                .orElseGet(() -> rel.map(input -> replace(input, replacement), scalar -> replace(scalar, replacement)));
    }

    private static Scalar replace(Scalar scalar, Function<Rel, Optional<Rel>> replacement) {
        Scalar mapped = scalar.map(child -> replace(child, replacement));
        return mapped instanceof Subquery subquery
                ? subquery.withQuery(replace(subquery.query(), replacement))
                : mapped;
    }

    /** Whether any node of an expression passes a test, in its subqueries too. */
    static boolean any(Scalar scalar, Predicate<Scalar> test) {
        return Scalars.any(
                scalar,
                node -> test.test(node) || (node instanceof Subquery subquery && Trees.any(subquery.query(), test)));
    }
}
