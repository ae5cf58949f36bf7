package dev.neki.planner.plan;

import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Levels 2 and 3: the router combines the rows of routes.
 *
 * @param root its fields are exactly the result's columns
 * @param parameterTypes the type of each of the client's parameters
 * @param forceSpill for tests: give the operators no memory
 */
public record OperatorPlan(Operator root, List<Integer> parameterTypes, Effects effects, boolean forceSpill)
        implements Plan {
    public OperatorPlan {
        parameterTypes = List.copyOf(parameterTypes);
    }

    @Override
    public Explanation explanation() {
        return explanation(operator -> Map.of());
    }

    /** Returns the explanation with more properties for each operator, such as what EXPLAIN ANALYZE measured. */
    public Explanation explanation(Function<Operator, Map<String, ?>> figures) {
        return new OperatorExplainer(figures).explain(root);
    }

    /** Whether some route can start only once another has given its rows, so that they cannot all be opened at once. */
    public boolean readsLate() {
        return readsLate(root);
    }

    private static boolean readsLate(Operator operator) {
        Step step = operator.step();
        return step instanceof Step.BatchedJoin
                || step instanceof Step.Let
                || step instanceof Step.Apply
                || step instanceof Step.BatchedApply
                || step instanceof Step.AdaptiveJoin
                || step instanceof Step.BoundedStream
                || step instanceof Step.Recursion
                || (step instanceof Step.Fetch && !step.inputs().isEmpty())
                || step.inputs().stream().anyMatch(OperatorPlan::readsLate);
    }
}
