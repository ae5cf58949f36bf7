package dev.neki.server.engine.clock;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.plan.Requirement;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.server.engine.transactionblock.TransactionalState;
import dev.neki.topology.ShardId;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps {@code now()} one value for a whole transaction, although each shard begins its part at another moment.
 *
 * <p>The value is the router's own, unless some code must read a shard's clock: a default or a view inside a function
 * cannot be given any other. Then the transaction takes its time from that shard, and can run such code nowhere else.
 * Where a database has such code, the first statement that reads the time does so in advance.
 */
public final class TransactionClock implements TransactionalState {
    private static final String SHARD_TIME = "SELECT (pg_catalog.extract('epoch', pg_catalog.now())"
            + " OPERATOR(pg_catalog.*) 1000000)::pg_catalog.int8";

    /** What the stored code of each catalog needs of the shards' clocks. */
    private static final Cache<Catalog, Set<Requirement>> STORED =
            Caffeine.newBuilder().weakKeys().build();

    private final TransactionBlock block;
    private final Transaction transaction;
    private @Nullable ShardId source;
    private @Nullable Instant adopted;
    private boolean read;

    public TransactionClock(TransactionBlock block, Transaction transaction) {
        this.block = block;
        this.transaction = transaction;
    }

    /** Tells whether the event loop may send a statement to this shard as it is, and if so takes it that it does. */
    public boolean admits(@Nullable TimeUse use, Schema schema, ShardId shard) {
        if (use == null || isSelfContained(use, schema, shard)) {
            return true;
        }
        boolean ready = use.readsShardClock()
                ? shard.equals(source)
                : read || use.alone() || (isSpread(schema) && Set.of().equals(STORED.getIfPresent(schema.catalog())));
        if (!ready) {
            return false;
        }
        read = true;
        if (use.isToldToShards()) {
            tellShards(use);
            return transaction.tryPassPrivilegedSetting(shard);
        }
        return true;
    }

    /**
     * Gets ready for a statement, before its first call.
     *
     * @param only the one shard that runs all of it, if there is one
     * @param beforeCall runs before this makes a call of its own
     */
    public void prepare(TimeUse use, @Nullable ShardId only, ExecutionContext context, Runnable beforeCall) {
        Schema schema = context.schema();
        if (isSelfContained(use, schema, only)) {
            return;
        }
        ShardId wanted = use.readsShardClock() ? reader(use, only, schema) : anticipated(use, only, context);
        if (wanted != null && !wanted.equals(source)) {
            if (read) {
                throw refusal();
            }
            beforeCall.run();
            adopt(wanted, context);
        }
        read = true;
        if (use.isToldToShards()) {
            tellShards(use);
        }
    }

    /**
     * Tells whether code with these needs may read the clock of the shard that runs it, so that {@link #prepare} accepts it.
     *
     * @param only the one shard that runs all of it, if there is one
     */
    public boolean allowsShardClock(Set<Requirement> needs, @Nullable ShardId only, Schema schema) {
        if (!isSpread(schema)
                || !(needs.contains(Requirement.SHARD_TIME) || needs.contains(Requirement.AUTHORITATIVE_TIME))) {
            return true;
        }
        ShardId wanted = only != null || needs.contains(Requirement.SHARD_TIME)
                ? only
                : schema.topology().authoritativeShard();
        return wanted != null && (!read || wanted.equals(source));
    }

    /** Returns the value of {@code now()}. */
    public Instant transactionTime() {
        return adopted == null ? block.transactionTime() : adopted;
    }

    /** Returns the value of {@code statement_timestamp()}, which is never the earlier of the two. */
    public Instant statementTime() {
        Instant own = block.statementTime();
        return adopted != null && adopted.isAfter(own) ? adopted : own;
    }

    @Override
    public void afterRestart() {
        afterEnd(false);
    }

    @Override
    public void afterEnd(boolean committed) {
        source = null;
        adopted = null;
        read = false;
    }

    /** Whether one shard's clock is the only one that the transaction can meet. */
    private static boolean isSelfContained(TimeUse use, Schema schema, @Nullable ShardId only) {
        if (use.isParameter()) {
            return false;
        }
        return isSpread(schema)
                ? only != null && use.alone() && use.oneRequest()
                : use.verbatim() || !use.isToldToShards();
    }

    private static boolean isSpread(Schema schema) {
        return schema.topology().shards().size() > 1;
    }

    private static ShardId reader(TimeUse use, @Nullable ShardId only, Schema schema) {
        if (only != null) {
            return only;
        }
        if (isSpread(schema) && (use.needs().contains(Requirement.SHARD_TIME) || use.verbatim())) {
            throw refusal();
        }
        return schema.topology().authoritativeShard();
    }

    /** Returns the shard whose clock a later statement of the transaction may have to read. */
    private @Nullable ShardId anticipated(TimeUse use, @Nullable ShardId only, ExecutionContext context) {
        if (read || use.alone()) {
            return null;
        }
        Schema schema = context.schema();
        Set<Requirement> stored = isSpread(schema)
                ? STORED.get(schema.catalog(), absent -> storedNeeds(context))
                : Set.of(Requirement.AUTHORITATIVE_TIME);
        if (stored.contains(Requirement.AUTHORITATIVE_TIME)) {
            return schema.topology().authoritativeShard();
        }
        return stored.isEmpty()
                ? null
                : context.shards().preferred(only == null ? schema.topology().shards() : List.of(only));
    }

    private static Set<Requirement> storedNeeds(ExecutionContext context) {
        Placements placements = context.schema().placements();
        return Names.of(context)
                .footprints()
                .ofStoredCode()
                .flatMap(code -> code.requirements(placements).stream())
                .filter(need -> need == Requirement.SHARD_TIME || need == Requirement.AUTHORITATIVE_TIME)
                .collect(Collectors.toSet());
    }

    private void adopt(ShardId shard, ExecutionContext context) {
        ShardCall call = ShardCall.read(shard, SHARD_TIME, Bindings.NONE).with(ShardCall.Trait.DRAINED);
        adopted = Instant.EPOCH.plus(Long.parseLong(context.shards().run(call).value()), ChronoUnit.MICROS);
        source = shard;
    }

    /** The script {@code clock.sql} reads this. Without the statement's time, a shard is told only once in a transaction. */
    private void tellShards(TimeUse use) {
        transaction.tellTime(
                micros(transactionTime()),
                use.needs().contains(Requirement.STATEMENT_TIME) ? micros(statementTime()) : null);
    }

    private static long micros(Instant time) {
        return ChronoUnit.MICROS.between(Instant.EPOCH, time);
    }

    /** Returns the refusal for what would read another time than the transaction's. */
    public static PostgresException refusal() {
        return PostgresException.unsupported(
                "a function, constraint, rule, view or value would read the clock of a shard from which the transaction does not have its time",
                "Create a function or a constraint again if it dates from when the database had one shard. Otherwise pass now() as a value.");
    }
}
