package dev.neki.server.engine.constraint;

import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.UnseenCode;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Operators;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows of {@code __neki.verify()}: what is wrong in a database, on which shard. It reads every row, takes no lock
 * that holds a writer up, and makes each comparison in one snapshot.
 */
public final class Verification {
    /**
     * One fault.
     *
     * @param problem its kind
     * @param relation the table that it is in, with its schema
     */
    public record Problem(
            String problem,
            @Nullable String relation,
            @Nullable String shard,
            String detail) {
        static Problem of(String kind, Relation table, @Nullable ShardId shard, String detail) {
            return new Problem(kind, table.toString(), shard == null ? null : shard.name(), detail);
        }
    }

    private Verification() {}

    public static List<Problem> problems(ExecutionContext context) {
        Operators.require(context, "verify the shards");
        KeyCalls calls = new KeyCalls(context);
        Keys keys = Keys.of(context.schema());
        SchemaDrift drift = new SchemaDrift(calls);
        List<Problem> problems = new ArrayList<>(drift.problems());
        List<Relation> tables = context.schema().catalog().userObjects().relations().stream()
                .filter(table -> table.kind() == Relation.Kind.TABLE
                        && !table.isTemporary()
                        && !table.schema().equals(Placements.INTERNAL_SCHEMA))
                .filter(drift::isReadable)
                .toList();
        RowAudit rows = new RowAudit(calls, problems::add);
        tables.forEach(table -> rows.check(table, keys.placements().of(table)));
        new KeyAudit(calls, problems::add).check(keys, tables);
        new UnseenCode(keys.placements())
                .violations()
                .forEach(violation -> problems.add(new Problem("unconfined code", null, null, violation.toString())));
        return problems;
    }
}
