package dev.neki.planner.plan;

import dev.neki.topology.Topology;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a plan depends on besides the statement, the catalog and the topology. It can be part of a cache's key.
 *
 * @param searchPath the elements of {@code search_path}, unquoted
 * @param parameterTypes type OIDs of the parameters: those that Postgres described, or else those that the client
 *     declared, with 0 for unspecified
 * @param inTransaction whether the transaction began before this statement
 * @param forcedJoin for tests: the algorithm to use wherever it applies
 * @param forceFinish for tests: leave all that the shards cannot do to level 3
 * @param forceSpill for tests: give the operators no memory
 * @param forcedWrite the least that the router does of a write itself
 * @param forceInterpreter for tests: have the router run every function that it can, even where a shard could
 */
public record PlanOptions(
        List<String> searchPath,
        String role,
        List<Integer> parameterTypes,
        boolean inTransaction,
        @Nullable JoinAlgorithm forcedJoin,
        boolean forceFinish,
        boolean forceSpill,
        boolean forceInterpreter,
        ForcedWrite forcedWrite) {
    /** The options of a new session of the role {@code postgres}. */
    public static final PlanOptions DEFAULT = of(List.of("$user", "public"), "postgres", List.of(), false);

    private static final String SPILL = "spill";

    /** The ways in which the router joins. */
    public enum JoinAlgorithm {
        HASH,
        MERGE,
        NESTED_LOOP,
        BATCHED,
        ADAPTIVE,
        APPLY
    }

    /** The ways of writing, each of which leaves less to the shards than the one before. */
    public enum ForcedWrite {
        NOTHING,
        STAGES,
        AFTER_TRIGGERS,
        ROWS
    }

    public PlanOptions {
        searchPath = List.copyOf(searchPath);
        parameterTypes = List.copyOf(parameterTypes);
    }

    /** Makes options that force nothing. */
    public static PlanOptions of(
            List<String> searchPath, String role, List<Integer> parameterTypes, boolean inTransaction) {
        return new PlanOptions(
                searchPath, role, parameterTypes, inTransaction, null, false, false, false, ForcedWrite.NOTHING);
    }

    /** Whether a statement on one shard must get {@code now()} from the router, since others of its transaction may meet another clock. */
    public boolean sharesTime(Topology topology) {
        return inTransaction && topology.shards().size() > 1;
    }

    /** Returns these options for other elements of {@code search_path}, unquoted. */
    public PlanOptions withSearchPath(List<String> elements) {
        return withSession(elements, role, parameterTypes, inTransaction);
    }

    /** Returns these options for another role, which decides what {@code $user} means and which policies apply. */
    public PlanOptions withRole(String name) {
        return withSession(searchPath, name, parameterTypes, inTransaction);
    }

    /** Returns these options with other parameter types. */
    public PlanOptions withParameterTypes(List<Integer> types) {
        return withSession(searchPath, role, types, inTransaction);
    }

    /** Returns these options for a statement in a transaction that has already begun. */
    public PlanOptions withinTransaction() {
        return withSession(searchPath, role, parameterTypes, true);
    }

    private PlanOptions withSession(List<String> path, String name, List<Integer> types, boolean began) {
        return new PlanOptions(
                path, name, types, began, forcedJoin, forceFinish, forceSpill, forceInterpreter, forcedWrite);
    }

    /**
     * Returns these options with one way of planning forced.
     *
     * @param forced {@code hash}, {@code merge}, {@code nested_loop}, {@code batched}, {@code adaptive}, {@code apply}, {@code finish} for level 3, {@code interpret}, {@code stages}, {@code triggers} or {@code rows} for writes, or
     *     empty; any of them may be followed by {@code spill}
     * @throws IllegalArgumentException for any other
     */
    public PlanOptions forcing(String forced) {
        boolean spills = forced.endsWith(SPILL);
        String way =
                spills ? forced.substring(0, forced.length() - SPILL.length()).strip() : forced;
        JoinAlgorithm join = switch (way) {
            case "", "finish", "interpret", "stages", "triggers", "rows" -> null;
            case "hash" -> JoinAlgorithm.HASH;
            case "merge" -> JoinAlgorithm.MERGE;
            case "nested_loop" -> JoinAlgorithm.NESTED_LOOP;
            case "batched" -> JoinAlgorithm.BATCHED;
            case "adaptive" -> JoinAlgorithm.ADAPTIVE;
            case "apply" -> JoinAlgorithm.APPLY;
            default ->
                throw new IllegalArgumentException(
                        "\"" + way
                                + "\" is none of hash, merge, nested_loop, batched, adaptive, apply, finish, interpret, stages, triggers and rows");
        };
        return new PlanOptions(
                searchPath,
                role,
                parameterTypes,
                inTransaction,
                join,
                way.equals("finish"),
                spills,
                way.equals("interpret"),
                switch (way) {
                    case "stages" -> ForcedWrite.STAGES;
                    case "triggers" -> ForcedWrite.AFTER_TRIGGERS;
                    case "rows" -> ForcedWrite.ROWS;
                    default -> ForcedWrite.NOTHING;
                });
    }
}
