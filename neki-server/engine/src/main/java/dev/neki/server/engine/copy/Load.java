package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.parser.ast.Copy;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.plan.write.CopyPlan;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ClientCopy;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.placement.RawAccess;
import dev.neki.server.engine.sequence.SequenceFunctions;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One COPY FROM STDIN that the router parses: it splits the data into rows, adds defaults, and routes each row to its
 * shard.
 */
final class Load {
    private static final int BATCH_BYTES = 128 * 1024;

    /**
     * The batch size when defaults need the client's connections, so that each batch must first end the shards' COPY
     * statements.
     */
    private static final int LARGE_BATCH_BYTES = 2 * 1024 * 1024;

    private static final Set<String> LEVELS_ABOVE_NOTICE = Set.of("warning", "error");
    private static final Set<String> QUIET_VERBOSITIES = Set.of("default", "silent");

    private final ExecutionContext context;
    private final Copy copy;
    private final CopyPlan plan;
    private final CopyOptions options;
    private final CopyOptions sentOptions;
    private final Charset charset;
    private final List<String> given;
    private final List<String> sent;
    private final RowFormat sentFormat;
    private final RowRewriter rewriter;
    private final @Nullable RowRouter router;

    Load(ExecutionContext context, Copy copy, CopyPlan plan, Charset charset, SequenceFunctions sequences) {
        this.context = context;
        this.copy = copy;
        this.plan = plan;
        this.charset = charset;
        this.given = plan.given().stream().map(Attribute::name).toList();
        this.sent = plan.sent().stream().map(Attribute::name).toList();
        CopyOptions written = new CopyOptions(copy.options());
        this.options = plan.added().isEmpty() ? written : written.withStarAs(given);
        this.sentOptions =
                RowRewriter.sentOptions(options, plan, context.schema().catalog());
        this.sentFormat = RowFormat.of(sentOptions, sent);
        this.rewriter = new RowRewriter(context, sequences, plan, options, sentOptions);
        this.router = plan.placement().placement() instanceof Placement.Sharded sharded
                ? new RowRouter(context, plan, sharded, options, sentFormat)
                : null;
    }

    /** Returns how many rows were stored. */
    long run(Path spillDirectory) {
        if (!CopyNotices.countsEachSkip(options)) {
            return run(spillDirectory, true);
        }
        ShardCall show = ShardCall.script(plan.placement().shards().getFirst(), "SHOW client_min_messages")
                .with(ShardCall.Trait.ANY_EPOCH);
        return LEVELS_ABOVE_NOTICE.contains(context.shards().run(show).value())
                ? RawAccess.withNotices(context, () -> run(spillDirectory, false))
                : run(spillDirectory, true);
    }

    private long run(Path spillDirectory, boolean clientWantsNotices) {
        try (ShardFeeds feeds = feeds(spillDirectory, clientWantsNotices)) {
            feeds.start();
            ClientCopy client = context.client().copy();
            client.beginIn(options.wireFormat(), given.size());
            pump(new CopyInput(client, options.isBinary() ? UTF_8 : charset), scanner(), feeds);
            return feeds.finish();
        }
    }

    private void pump(CopyInput input, RowScanner scanner, ShardFeeds feeds) {
        int batchBytes = rewriter.usesConnections() ? LARGE_BATCH_BYTES : BATCH_BYTES;
        int wanted = batchBytes;
        InputRows rows = new InputRows();
        while (!scanner.isDone()) {
            boolean flowing = input.fill(wanted);
            rows.clear();
            rows.setBytes(input.bytes());
            PostgresException fault = null;
            try {
                scanner.scan(input, rows);
                if (scanner.isDone()) {
                    input.drain();
                } else if (rows.isFull()) {
                    wanted = 0;
                } else {
                    input.throwIfBroken();
                    wanted = Math.max(batchBytes, input.enoughForMore());
                }
            } catch (PostgresException malformed) {
                fault = malformed;
            }
            distribute(rows, feeds);
            if (fault != null) {
                throw feeds.failure(fault, scanner.line());
            }
            if (!flowing) {
                feeds.flush();
            }
            feeds.check();
        }
    }

    private void distribute(InputRows rows, ShardFeeds feeds) {
        if (rows.count() == 0) {
            return;
        }
        if (rewriter.usesConnections()) {
            feeds.release();
        }
        InputRows complete = rewriter.rewrite(rows);
        if (router == null) {
            feeds.addToAll(complete);
        } else {
            feeds.add(complete, router.route(complete));
        }
    }

    private RowScanner scanner() {
        return options.isBinary()
                ? new TupleScanner(given.size())
                : new LineScanner(
                        options,
                        context.schema().catalog().database().serverVersion(),
                        !plan.timed().isEmpty(),
                        options.hasHeader() ? new HeaderMatch(options, given) : null);
    }

    private ShardFeeds feeds(Path spillDirectory, boolean clientWantsNotices) {
        String sql = shardStatement().toSql();
        boolean copies = router == null;
        boolean allHold = rewriter.usesConnections() && !plan.divisible();
        List<ShardFeed> feeds = new ArrayList<>();
        for (ShardId shard : plan.placement().shards()) {
            boolean follows = copies && !feeds.isEmpty();
            ShardCall call = ShardCall.script(shard, sql).withIf(follows, ShardCall.Trait.QUIET);
            feeds.add(new ShardFeed(context.shards(), call, options, allHold || follows, spillDirectory));
        }
        CopyErrorContext errorContext = new CopyErrorContext(
                plan.table().name(), sentFormat, plan.added().size());
        return new ShardFeeds(
                context,
                feeds,
                copies,
                errorContext,
                new CopyNotices(context, options, errorContext, clientWantsNotices));
    }

    private Copy shardStatement() {
        CopyOptions own = sentOptions;
        if (options.hasHeader()) {
            own = own.with(CopyOptions.HEADER, "false");
        }
        if (options.find(CopyOptions.ENCODING).isPresent() && !options.isBinary()) {
            own = own.with(CopyOptions.ENCODING, "UTF8");
        }
        if (CopyNotices.countsEachSkip(options) && QUIET_VERBOSITIES.contains(options.verbosity())) {
            own = own.with(CopyOptions.VERBOSITY, "verbose");
        }
        return new Copy(copy.table(), sent, null, true, false, null, own.all(), plan.where());
    }
}
