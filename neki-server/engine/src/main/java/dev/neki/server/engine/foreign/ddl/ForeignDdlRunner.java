package dev.neki.server.engine.foreign.ddl;

import dev.neki.planner.catalog.Catalog;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.engine.ddl.Broadcast;
import dev.neki.server.engine.ddl.DdlRunner;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.foreign.Definitions;
import dev.neki.server.engine.routine.BlockRunner;
import java.util.List;
import java.util.function.Supplier;

/** Runs one plan of a statement that concerns the connectors. */
public final class ForeignDdlRunner {
    private final ExecutionContext context;
    private final DdlRunner ddl;
    private final TableDefiner tables;
    private final Broadcast shards;

    public ForeignDdlRunner(Connectors connectors, DdlRunner ddl, ExecutionContext context) {
        this.context = context;
        this.ddl = ddl;
        this.tables = new TableDefiner(connectors, ddl.schemas(), context);
        this.shards = new Broadcast(context);
    }

    /** Runs the plan to its end. */
    public ShardResult run(ForeignDdlPlan plan) {
        return switch (plan) {
            case ForeignDdlPlan.Unlogged unlogged -> {
                ensureWrappers(unlogged.wrappers());
                yield muted(() -> {
                    shards.unlogged(unlogged.sql());
                    return tag(unlogged.tag());
                });
            }
            case ForeignDdlPlan.InBlock block -> {
                ensureWrappers(block.wrappers());
                // Only an operator can give credentials, and nobody else may keep a statement out of the log.
                yield block.credentials() && Operators.include(context)
                        ? muted(() -> BlockRunner.run(block.block(), context))
                        : BlockRunner.run(block.block(), context);
            }
            case ForeignDdlPlan.ImportSchema schema ->
                Definitions.source(schema.request().server(), context)
                        .map(source -> {
                            tables.importSchema(schema.request(), source);
                            return tag("IMPORT FOREIGN SCHEMA");
                        })
                        .orElseGet(() -> ddl.run(schema.otherwise(), context));
            case ForeignDdlPlan.CreateForeignTable table -> {
                Catalog before = context.schema().catalog();
                ShardResult result = ddl.run(table.create(), context);
                tables.madeSince(before).forEach(tables::complete);
                yield result;
            }
            case ForeignDdlPlan.Analyze analyze -> {
                analyze.tables().forEach(tables::analyze);
                yield analyze.others() == null ? tag("ANALYZE") : ddl.run(analyze.others(), context);
            }
        };
    }

    private void ensureWrappers(List<String> wrappers) {
        wrappers.forEach(wrapper -> everywhere("ensure_wrapper", wrapper));
    }

    private ShardResult muted(Supplier<ShardResult> statement) {
        everywhere("mute_log", "true");
        ShardResult result = statement.get();
        everywhere("mute_log", "false");
        return result;
    }

    private void everywhere(String helper, String argument) {
        shards.helper(List.of(shards.authoritative()), helper, argument);
        shards.helper(shards.others(), helper, argument);
    }

    private static ShardResult tag(String tag) {
        return new ShardResult(List.of(), tag);
    }
}
