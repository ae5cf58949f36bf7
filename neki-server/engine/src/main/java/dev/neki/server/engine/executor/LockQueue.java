package dev.neki.server.engine.executor;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.Plan;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.transactionblock.SessionShards;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Gives a table that DDL is waiting for one lock queue, as it has on one Postgres.
 *
 * <p>DDL locks the authoritative shard first and then the others. A transaction that has the table's lock on another shard, and
 * then needs it on that one, closes a cycle, and on a busy table some transaction always does. So while a table is contended,
 * statements lock it on the authoritative shard first too.
 */
record LockQueue(SessionShards shards) {
    /** Waits for the statement's turn at each contended table that it uses. */
    void join(FramedPlan framed) {
        Set<Integer> contended = shards.coordinator().contendedTables().current();
        Plan plan = framed.plan().dml();
        Frame frame = framed.frame();
        Statement statement = frame.statement();
        // The statements of a SECURITY DEFINER routine have other rights than their connection.
        if (contended.isEmpty()
                || plan == null
                || statement == null
                || framed.settings().roleOfHelpers() != null) {
            return;
        }
        Catalog catalog = framed.schema().catalog();
        Footprint code = new Names(framed.schema(), frame.role(), frame.searchPath())
                .footprints()
                .ofSyntax(statement);
        Stream.concat(code.writes().stream(), code.reads().stream())
                .distinct()
                .forEach(table -> catalog.withDescendants(table).stream()
                        .filter(each -> each.isTable() && contended.contains(each.oid()))
                        .forEach(each -> lock(
                                each, plan.effects().writes() && code.writes().contains(table), frame, catalog)));
    }

    private void lock(Relation table, boolean writes, Frame frame, Catalog catalog) {
        if (catalog.schema(table.schema())
                .filter(schema -> catalog.mayUse(frame.role(), schema))
                .isEmpty()) {
            return;
        }
        StatementShards calls = new StatementShards(shards.transaction(), StatementScope.UNPLANNED);
        String name = "ONLY " + Names.sql(table);
        if (frame.isWholeTransaction()) {
            // Its plan may rely on being the first call of its transaction, so it only passes through the queue.
            String query = (writes ? "DELETE FROM " : "SELECT FROM ") + name;
            calls.describe(shards.authoritative(), query, List.of(), false, false);
        } else if (mayLock(frame.role(), table, writes, catalog)) {
            String mode = writes ? "ROW EXCLUSIVE" : "ACCESS SHARE";
            calls.run(ShardCall.script(shards.authoritative(), "LOCK TABLE " + name + " IN " + mode + " MODE")
                    .with(Trait.NO_SNAPSHOT));
        }
    }

    private static boolean mayLock(String role, Relation table, boolean writes, Catalog catalog) {
        return (writes ? Stream.of("INSERT", "UPDATE", "DELETE") : Stream.of("SELECT"))
                .anyMatch(privilege -> catalog.hasPrivilege(role, table, privilege));
    }
}
