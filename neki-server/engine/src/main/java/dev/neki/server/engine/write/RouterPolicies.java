package dev.neki.server.engine.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.neki.eval.row.Row;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.write.PolicyCheck;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.HexFormat;
import java.util.Set;
import java.util.TreeSet;

/** Applies the row security policies of one stage's table in the router, and has the shards pass its statements' rows. */
final class RouterPolicies {
    private final Relation table;
    private final PolicyCheck check;
    private final ExecutionContext context;
    private final RowQueries queries;
    private final Set<ShardId> told = new TreeSet<>();

    RouterPolicies(Relation table, PolicyCheck check, ExecutionContext context, RowQueries queries) {
        this.table = table;
        this.check = check;
        this.context = context;
        this.queries = queries;
    }

    /** Has the table's policies pass all rows for one statement of the router's, as {@code policies.sql} explains. */
    void passRowsOf(String sql, ShardId shard) {
        String name = HexFormat.of().formatHex((table.schema() + "." + table.name()).getBytes(UTF_8));
        context.frame()
                .shards()
                .words()
                .tellWith(sql, "policies_" + name + "_" + Hashing.sha256().hashString(sql, UTF_8));
        told.add(shard);
    }

    /** Throws Postgres's error unless the policies admit the new row that a source's row stands for. */
    void checkNewRow(Row row) {
        Operator violation = check.violation();
        if (violation == null) {
            return;
        }
        Row result = queries.run(violation, check.input(), row).get(0);
        if (!result.isNull(0)) {
            String policy = result.length(0) == 0
                    ? ""
                    : "\"" + new String(result.bytes(), result.offset(0), result.length(0), UTF_8) + "\" ";
            throw new PostgresException(
                    SqlState.INSUFFICIENT_PRIVILEGE,
                    "new row violates row-level security policy " + policy + "for table \"" + table.name() + "\"");
        }
    }

    /** Makes the shards forget, by one more call each, before the event loop can send them a statement of the client's. */
    void finish() {
        context.shards()
                .runAll(told.stream()
                        .map(shard ->
                                ShardCall.read(shard, "SELECT", Bindings.NONE).with(ShardCall.Trait.DRAINED))
                        .toList());
    }
}
