package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's shards at a moment when no workflow is changing them. Such a workflow visits the databases one by one,
 * and no transaction can make a database, so one that came or went meanwhile would miss the new shards or stay on them.
 *
 * @param others all but the authoritative one
 * @param workflow the number of the last workflow that has concerned all databases
 */
record SteadyShards(List<ShardId> others, String workflow) {
    private static final String LAST = """
            SELECT coalesce(max(id), 0), count(*) > count(finished_at) FROM __neki.workflow_log WHERE all_databases""";

    /** Throws while such a workflow runs. */
    static SteadyShards require(ExecutionContext context, Schemas schemas) {
        DatabaseSchema maintenance = schemas.of(schemas.maintenanceDatabase());
        ShardId authoritative = context.schema().topology().authoritativeShard();
        List<ShardId> before = maintenance.committedShards();
        List<@Nullable String> last = context.internalSql()
                .script(authoritative, maintenance.name(), LAST)
                .text()
                .getFirst();
        if ("t".equals(last.getLast()) || !before.equals(maintenance.committedShards())) {
            throw changing();
        }
        // The databases differ in their shards after a workflow that has not come to its end.
        List<ShardId> others = Stream.concat(before.stream(), context.schema().topology().shards().stream())
                .filter(shard -> !shard.equals(authoritative))
                .distinct()
                .toList();
        return new SteadyShards(others, requireNonNull(last.getFirst()));
    }

    /** Whether no such workflow has begun since. */
    boolean stillHold(ExecutionContext context, Schemas schemas) {
        ShardId authoritative = context.schema().topology().authoritativeShard();
        return workflow.equals(context.internalSql()
                .script(authoritative, schemas.maintenanceDatabase(), LAST)
                .text()
                .getFirst()
                .getFirst());
    }

    /** Throws if such a workflow has begun since. */
    void requireStill(ExecutionContext context, Schemas schemas) {
        if (!stillHold(context, schemas)) {
            throw changing();
        }
    }

    private static PostgresException changing() {
        return Diagnostic.error(
                        SqlState.OBJECT_IN_USE, "databases cannot be created, renamed or dropped while key ranges move")
                .withHint("Wait for the workflow to end, or call __neki.cancel_workflow().")
                .toException();
    }
}
