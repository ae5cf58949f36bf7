package dev.neki.server.engine.context;

import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.Planner;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a statement's plan depends on besides its text. Planning does no I/O.
 *
 * @param parameterTypes type OIDs as clients see them
 * @param wholeTransaction whether the statement is all of its transaction
 * @param session what else the plan needs to know of the session
 */
public record PlanningContext(
        Schema schema,
        String role,
        List<String> searchPath,
        List<Integer> parameterTypes,
        boolean wholeTransaction,
        SessionFacts session) {

    /**
     * The state of a session that can change a plan.
     *
     * @param chosenShard the value of {@code __neki.shard}, if it is set
     * @param forcedPlan the value of {@code __neki.force_plan}
     * @param ownSettings the names of the settings that the router keeps to itself
     * @param routerCursors the names of the cursors that the router keeps, if the statement names a cursor
     * @param transactionSnapshot whether the transaction is REPEATABLE READ or SERIALIZABLE
     * @param temporaryObjects whether the session may have temporary objects
     * @param transformsNullEquals whether {@code transform_null_equals} is on
     */
    public record SessionFacts(
            @Nullable ShardId chosenShard,
            String forcedPlan,
            Set<String> ownSettings,
            Set<String> routerCursors,
            boolean transactionSnapshot,
            boolean temporaryObjects,
            boolean transformsNullEquals) {
        /** Those of a session that has just begun. */
        public static final SessionFacts NEW = new SessionFacts(null, "", Set.of(), Set.of(), false, false, false);

        /** Returns these facts for a plan in which the router runs all the code that it can. */
        public SessionFacts interpreting() {
            return new SessionFacts(
                    chosenShard,
                    "interpret",
                    ownSettings,
                    routerCursors,
                    transactionSnapshot,
                    temporaryObjects,
                    transformsNullEquals);
        }

        /** Whether the router is to interpret even the code that a shard could run. */
        public boolean forcesInterpreter() {
            return forcedPlan.equals("interpret");
        }
    }

    /** Returns the context of a statement that a new session of the role {@code postgres} sends by itself. */
    public static PlanningContext ofNewSession(Schema schema) {
        PlanOptions usual = PlanOptions.DEFAULT;
        return new PlanningContext(schema, usual.role(), usual.searchPath(), List.of(), true, SessionFacts.NEW);
    }

    /** Returns the planner of queries and writes. */
    public PlanningContext withParameterTypes(List<Integer> types) {
        return new PlanningContext(schema, role, searchPath, types, wholeTransaction, session);
    }

    public Planner planner() {
        return Planner.of(schema.catalog(), schema.topology());
    }

    /** Returns the options for a query or a write that is this statement. */
    public PlanOptions options() {
        PlanOptions usual = PlanOptions.of(searchPath, role, parameterTypes, !wholeTransaction);
        try {
            return usual.forcing(session.forcedPlan());
        } catch (IllegalArgumentException unknown) {
            throw new PostgresException(
                    SqlState.INVALID_PARAMETER_VALUE,
                    "invalid value for parameter \"__neki.force_plan\": " + unknown.getMessage());
        }
    }

    /** Plans a query that is only one step of this statement. */
    public Plan planPart(Statement query) {
        return planPart(query, query.toSql());
    }

    /** Does the same, with the text that the shards get where nothing has to change. */
    public Plan planPart(Statement query, String sql) {
        return planner().plan(query, sql, PlanOptions.of(searchPath, role, parameterTypes, true));
    }

    /** Returns the means to look names up. */
    public Names names() {
        return new Names(schema, role, searchPath);
    }

    public ShardId authoritative() {
        return schema.topology().authoritativeShard();
    }

    /** Returns all shards, with the authoritative one first. */
    public List<ShardId> shards() {
        return Stream.concat(Stream.of(authoritative()), schema.topology().shards().stream())
                .distinct()
                .toList();
    }

    /** Whether the database has more than one shard. */
    public boolean isSharded() {
        return schema.topology().shards().size() > 1;
    }
}
