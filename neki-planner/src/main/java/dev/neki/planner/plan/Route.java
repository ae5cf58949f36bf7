package dev.neki.planner.plan;

import java.util.ArrayList;
import java.util.List;

/**
 * SQL for one or more shards.
 *
 * @param parameters the source of each of the SQL's parameters, from {@code $1} on. Empty if {@code verbatim}
 * @param verbatim whether the SQL is the client's own text. It then takes the client's parameters and their declared
 *     types as they are, and the positions in its errors are right
 * @param limited whether the SQL is known to end in a LIMIT
 */
public record Route(
        String sql, List<RouteParameter> parameters, ShardSelector shards, boolean verbatim, boolean limited) {
    public Route {
        parameters = List.copyOf(parameters);
    }

    /** Makes a route that may give any number of rows. */
    public Route(String sql, List<RouteParameter> parameters, ShardSelector shards, boolean verbatim) {
        this(sql, parameters, shards, verbatim, false);
    }

    /** Makes a route for SQL that the planner wrote. */
    public Route(String sql, List<RouteParameter> parameters, ShardSelector shards) {
        this(sql, parameters, shards, false);
    }

    /** Makes a route that passes on the client's text and parameters. */
    public static Route verbatim(String sql, ShardSelector shards) {
        return new Route(sql, List.of(), shards, true);
    }

    /** Returns the route as EXPLAIN shows it. */
    public Explanation explanation() {
        Explanation node =
                Explanation.of("Route").with("Shards", shards.describe()).with("SQL", sql.strip());
        List<String> sources = new ArrayList<>();
        for (int index = 0; index < parameters.size(); index++) {
            RouteParameter parameter = parameters.get(index);
            if (!(parameter instanceof RouteParameter.Client client && client.index() == index)) {
                sources.add("$" + (index + 1) + " = " + parameter.describe());
            }
        }
        return sources.isEmpty() ? node : node.with("Parameters", String.join(", ", sources));
    }
}
