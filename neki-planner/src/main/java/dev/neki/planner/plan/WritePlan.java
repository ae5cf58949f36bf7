package dev.neki.planner.plan;

import java.util.List;

/** An INSERT, UPDATE, DELETE or MERGE that one route cannot do. The package {@code plan.write} has its implementation. */
public non-sealed interface WritePlan extends Plan {
    /** Returns the routes by which shards write their own rows. */
    List<Route> routes();

    /** Returns the queries that find or make its rows. */
    List<Operator> sources();

    /** Whether the router sends more than one new row to its shard, as far as the planner can tell. */
    boolean placesSeveralRows();
}
