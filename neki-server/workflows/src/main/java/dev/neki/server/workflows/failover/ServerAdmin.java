package dev.neki.server.workflows.failover;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.primary.ServerView;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.engine.admin.AdminRunner;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.workflows.admission.DirectSql;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.ServerState;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoopGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The view {@code __neki.servers} and the function {@code __neki.switchover}. */
public record ServerAdmin(ShardDirectory directory, EventLoopGroup loops, String maintenanceDatabase) {
    private static final Duration STATISTICS_TIMEOUT = Duration.ofSeconds(2);

    /** A row of the view. A spare is a shard that the database's topology does not use. */
    public record Row(
            String shardUid,
            boolean spare,
            String server,
            String role,
            @Nullable Long timeline,
            @Nullable Boolean synchronous,
            @Nullable Double lagSeconds,
            @Nullable Integer poolSize,
            @Nullable Integer poolInUse,
            @Nullable Integer poolWaiting,
            @Nullable String problem) {}

    /** Returns every server as of now. */
    public List<Row> servers(ExecutionContext context) {
        Operators.require(context, "list the servers");
        directory.probe();
        List<ShardId> used = context.schema().topology().shards();
        List<CompletableFuture<Row>> lines = new ArrayList<>();
        for (Shard shard : directory.shards()) {
            for (ServerView view : shard.views()) {
                lines.add(view.server()
                        .sidecar()
                        .statistics()
                        .orTimeout(STATISTICS_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                        .handle((pools, down) -> line(
                                shard.id(), !used.contains(shard.id()), view, down == null ? pools.getFirst() : null)));
            }
        }
        return lines.stream().map(CompletableFuture::join).toList();
    }

    /** Carries out a call of the function. */
    public void switchOver(JsonNode request, ExecutionContext context) {
        Operators.require(context, "switch a shard over");
        if (context.frame().inTransactionBlock() || !context.frame().isWholeTransaction()) {
            throw new PostgresException(
                    SqlState.ACTIVE_SQL_TRANSACTION, "__neki.switchover cannot run inside a transaction block");
        }
        String name = request.path("shard").asText();
        Shard shard = directory.shards().stream()
                .filter(each -> each.id().name().equals(name))
                .findFirst()
                .orElseThrow(() -> Diagnostic.error(SqlState.UNDEFINED_OBJECT, "shard \"" + name + "\" does not exist")
                        .withHint("The shards are " + directory.names() + ".")
                        .toException());
        Switchover switchover = new Switchover(shard, request.path("server").textValue());
        // A pause of the authoritative shard would wait for the caller's own transaction.
        context.shards().commitSoFar();
        context.client().notice(switchover.run(new DirectSql(loops, maintenanceDatabase)));
    }

    private static Row line(ShardId shard, boolean spare, ServerView view, @Nullable PoolStatistics clients) {
        ServerState state = view.server().currentState();
        Diagnostic problem = view.server().problem() == null
                ? view.server().refusal()
                : view.server().problem();
        return new Row(
                shard.name(),
                spare,
                view.server().name(),
                view.role().toString(),
                state == null ? null : state.timeline(),
                (state == null || state.standby()) ? null : state.synchronous(),
                view.lag() == null ? null : view.lag().toMillis() / 1000.0,
                clients == null ? null : clients.capacity(),
                clients == null ? null : clients.open() - clients.idle(),
                clients == null ? null : clients.waiting(),
                problem == null ? null : problem.message());
    }

    /** Adds the views behind {@code neki status}, and the function that hands the role of primary on. */
    public void register(AdminRunner admin) {
        admin.addStatusView("servers", this::servers);
        admin.addStatusView("skew", new SkewReport(directory)::rows);
        admin.addAction("switchover", this::switchOver);
    }
}
