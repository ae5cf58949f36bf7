package dev.neki.server.engine.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.constraint.PlainInsert;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.query.EmbeddedOids;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tries a small {@link PlainInsert} that is a whole transaction, and has rows for several shards, as one of the {@link
 * OneShotTransactions}. The statement has then committed before it returns a row, so nothing that follows may fail.
 */
record OneShotWrite(StagedWrite plan, ExecutionContext context) {
    /** A larger statement gains little from fewer round trips, and may take longer than such a transaction may. */
    private static final int MAX_BYTES = 256 << 10;

    private static final Cache<StagedWrite, Boolean> PLAIN =
            Caffeine.newBuilder().weakKeys().build();

    /** Whether the statement, which has no other rows than these, may be tried. */
    boolean suits(RowBuffer rows) {
        Frame frame = context.frame();
        return rows.bytes() <= MAX_BYTES
                && frame.depth() == 0
                && frame.isWholeTransaction()
                && frame.isDrained()
                && plan.stages().size() == 1
                && plan.effects().maintenance() == ConstraintMaintenance.NONE
                && !plan.effects().needs().contains(Requirement.ROUTINE_CALLS)
                && context.client().charset().equals(UTF_8)
                && PLAIN.get(plan, absent -> isPlain(frame.statement()));
    }

    /** Takes all the calls of the statement, and returns their results if they have committed. */
    Optional<List<ShardResult>> tryRun(List<ShardCall> calls, StageOutput output) {
        boolean needsShards = output.columns().stream()
                .anyMatch(
                        column -> EmbeddedOids.affects(column, context.schema().catalog()));
        return needsShards ? Optional.empty() : context.frame().shards().tryAsOneShot(calls);
    }

    private boolean isPlain(@Nullable Statement statement) {
        return statement != null
                && PlainInsert.of(statement, plan.effects(), Names.of(context)).isPresent();
    }
}
