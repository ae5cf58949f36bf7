package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.MaintenanceStatement.Reindex;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.constraint.KeyInstaller;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.function.Supplier;

/** Runs REINDEX on several shards, and rebuilds the global indexes that it covers. */
record Reindexing(ExecutionContext context, Broadcast shards) {
    ShardResult run(DdlPlan.Maintain plan, Reindex reindex) {
        InvalidUniqueIndexes invalid = new InvalidUniqueIndexes(context, plan.outsideTransaction());
        boolean validates = invalid.mayBeValidatedBy(reindex);
        if (plan.outsideTransaction() && invalid.areNamedBy(reindex)) {
            // In a transaction, the index stays invalid if the router then finds a duplicate across shards.
            Reindex plain = new Reindex(
                    reindex.options().stream()
                            .filter(option -> !option.name().equals("concurrently"))
                            .toList(),
                    reindex.scope(),
                    reindex.name());
            try {
                return withKeys(plain, validates, () -> shards.everywhere(plain.toSql(), Trait.WRITES));
            } catch (PostgresException failure) {
                throw reindex.concurrently() ? ofConcurrentBuild(failure) : failure;
            }
        }
        return withKeys(reindex, validates, () -> onShards(plan));
    }

    private ShardResult onShards(DdlPlan.Maintain plan) {
        if (plan.outsideTransaction()) {
            // An invalid index must not turn valid where clients see it while another shard may still fail to build it.
            shards.rest(plan.sql(), Trait.STANDALONE);
            return shards.first(plan.sql(), Trait.STANDALONE, Trait.VERBATIM);
        }
        ShardResult result = shards.first(plan.sql(), Trait.WRITES, Trait.VERBATIM);
        shards.rest(plan.sql(), Trait.WRITES);
        return result;
    }

    private ShardResult withKeys(Reindex reindex, boolean validates, Supplier<ShardResult> onShards) {
        ShardResult result = onShards.get();
        if (validates) {
            context.changeSchema();
        }
        new KeyInstaller(context).reindex(reindex);
        return result;
    }

    /** Postgres builds a second index for CONCURRENTLY, and reports a duplicate under that one's name. */
    private static PostgresException ofConcurrentBuild(PostgresException failure) {
        Diagnostic error = failure.diagnostic();
        String index = error.field(Diagnostic.Field.CONSTRAINT);
        if (index == null || !error.sqlState().equals(SqlState.UNIQUE_VIOLATION)) {
            return failure;
        }
        String second = index + "_ccnew";
        return error.withMessage(error.message().replace('"' + index + '"', '"' + second + '"'))
                .with(Diagnostic.Field.CONSTRAINT, second)
                .toException();
    }
}
