package dev.neki.server.workflows.advice;

import dev.neki.planner.plan.Explanation;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How the router would run a statement.
 *
 * @param requests how many it sends to shards for one call, at least. Keys, triggers and functions may add more
 * @param rowsInRouter an estimate of the rows that it fetches to join, sort or aggregate them itself
 * @param problem why it is refused or not understood
 * @param plan null unless it is planned
 */
public record StatementVerdict(
        RecordedStatement statement,
        Scope scope,
        int requests,
        double rowsInRouter,
        Set<RouterWork> routerWork,
        @Nullable String problem,
        @Nullable String hint,
        @Nullable Explanation plan) {
    /** Fetching this many rows takes about as long as a request. */
    private static final double ROWS_PER_REQUEST = 200;

    /** The router's own work takes at least this many more requests. */
    private static final int REQUESTS_PER_WORK = 2;

    /** What the router does for a statement, with requests of its own. */
    public enum RouterWork {
        KEYS,
        TRIGGERS,
        FUNCTIONS
    }

    /** The shards that a statement needs. */
    public enum Scope {
        ONE_SHARD,
        /** Those of a list of keys, of a global index's entry, or of several steps, the router's own among them. */
        SOME_SHARDS,
        ALL_SHARDS,
        REFUSED,
        /** It does not parse or bind, so nothing is known of it. */
        NOT_UNDERSTOOD,
        /** It uses no table, as BEGIN and a look at the catalog, or it is DDL. */
        IRRELEVANT
    }

    static StatementVerdict unplanned(
            RecordedStatement statement, Scope scope, @Nullable String problem, @Nullable String hint) {
        return new StatementVerdict(statement, scope, 0, 0, Set.of(), problem, hint, null);
    }

    static StatementVerdict irrelevant(RecordedStatement statement) {
        return unplanned(statement, Scope.IRRELEVANT, null, null);
    }

    static StatementVerdict planned(
            RecordedStatement statement,
            Scope scope,
            int requests,
            double rowsInRouter,
            Set<RouterWork> work,
            Explanation plan) {
        return new StatementVerdict(statement, scope, requests, rowsInRouter, work, null, null, plan);
    }

    public boolean isPlanned() {
        return plan != null;
    }

    /** Returns what all its calls cost beyond one request each, in requests. It serves to rank statements. */
    public double extraCost() {
        int steps = REQUESTS_PER_WORK * routerWork.size();
        return statement.calls() * (Math.max(0, requests - 1) + steps + rowsInRouter / ROWS_PER_REQUEST);
    }
}
