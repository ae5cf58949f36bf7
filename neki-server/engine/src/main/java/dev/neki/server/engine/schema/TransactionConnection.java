package dev.neki.server.engine.schema;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.catalog.RecurringStatement;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A client's own connection to a shard, for catalog queries that must see what its transaction has done. */
public record TransactionConnection(Transaction transaction, ShardId shard) implements SqlRunner {
    private static final StatementScope KEPT_PREPARED =
            new StatementScope(Request.ANY_EPOCH, ShardStatement.FIXED, false, false, true, false);

    @Override
    public List<List<@Nullable String>> rows(String sql) {
        return new StatementShards(transaction, StatementScope.UNPLANNED)
                .run(ShardCall.script(shard, sql).with(Trait.QUIET))
                .text();
    }

    @Override
    public List<List<@Nullable String>> rows(List<RecurringStatement> statements) {
        List<ShardCall> calls = statements.stream().map(this::call).toList();
        return new StatementShards(transaction, KEPT_PREPARED)
                .readInOneRequest(calls)
                .text();
    }

    private ShardCall call(RecurringStatement statement) {
        Bindings bindings = Bindings.ofText(statement.parameters().toArray(String[]::new));
        return ShardCall.read(shard, statement.sql(), bindings);
    }
}
