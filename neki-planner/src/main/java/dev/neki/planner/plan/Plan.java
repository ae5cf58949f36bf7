package dev.neki.planner.plan;

/** How to run one statement. It holds for the catalog, topology and options that it was made with. */
public sealed interface Plan permits RoutePlan, OperatorPlan, WritePlan, UtilityPlan {
    /** Returns what the statement does besides returning rows. */
    Effects effects();

    /** Returns the plan as a tree of labels, which is what EXPLAIN prints. */
    Explanation explanation();

    /** Returns the plan as indented text, with each route's SQL. */
    default String explain() {
        return String.join("\n", explanation().lines());
    }
}
