package dev.neki.server.engine.sessioncommand;

import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.plan.CommandPlan;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;

/** Exports and imports a snapshot of all shards. Its name joins the shards' own, so that any router can read it. */
public final class SharedSnapshots {
    private static final String SEPARATOR = "/";

    private SharedSnapshots() {}

    /** Runs a query with the name of a new snapshot in place of each of its function calls, which are all exports. */
    static StatementRun export(Query query, ExecutionContext context) {
        Query named = (Query) Trees.rewrite(
                query,
                node -> node instanceof FunctionCall
                        ? new Cast(Literal.of(exportOne(context)), TypeName.system("text"))
                        : node);
        return context.execute(named, context.bindings(), context.frame().rewritten());
    }

    private static String exportOne(ExecutionContext context) {
        List<ShardCall> calls = context.schema().topology().shards().stream()
                .map(shard -> ShardCall.read(
                        shard, "SELECT pg_catalog." + CommandPlan.ExportSnapshot.FUNCTION + "()", Bindings.NONE))
                .toList();
        return nameOf(context.shards().openTogether(calls).stream()
                .map(rows -> rows.collect().value())
                .toList());
    }

    /** Returns the name of a snapshot of all shards, given their own in the topology's order. */
    public static String nameOf(List<String> parts) {
        return String.join(SEPARATOR, parts);
    }

    static void adopt(String name, Transaction transaction, ExecutionContext context) {
        List<ShardId> shards = context.schema().topology().shards();
        String[] parts = name.split(SEPARATOR, -1);
        if (parts.length != shards.size()) {
            // Postgres's own error comes first, which leaves only the name of one shard's snapshot.
            context.shards().run(importOn(context.schema().topology().authoritativeShard(), name));
            throw Diagnostic.error(SqlState.INVALID_PARAMETER_VALUE, "invalid snapshot identifier: \"" + name + "\"")
                    .withHint("Export one for all shards with the statement SELECT pg_export_snapshot().")
                    .toException();
        }
        List<ShardCall> calls = new ArrayList<>();
        for (ShardId shard : shards) {
            calls.add(importOn(shard, parts[calls.size()]));
        }
        context.shards().connect(shards);
        context.shards().runAll(calls);
        transaction.snapshotImported();
    }

    private static ShardCall importOn(ShardId shard, String name) {
        return ShardCall.script(shard, new SettingStatement.SetSnapshot(false, name).toSql())
                .with(Trait.NO_SNAPSHOT)
                .with(Trait.ANY_EPOCH);
    }
}
