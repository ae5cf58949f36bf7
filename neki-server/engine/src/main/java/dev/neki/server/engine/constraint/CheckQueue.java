package dev.neki.server.engine.constraint;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Processes the key changes of a transaction: it maintains global indexes, checks foreign keys and runs their actions.
 * An action changes more rows, so it repeats until no change is left, one level at a time, as Postgres fires the
 * triggers of a cascade.
 */
final class CheckQueue {
    /** The most bytes of keys that one cascade of updates may have, which cannot be cut into batches. */
    private static final long MAX_CASCADE_BYTES = 256 << 20;

    private final KeyCalls calls;
    private final Keys keys;
    private final HeldChanges held;
    private final Set<Integer> actedOnByRouter;
    private final NestedActions nested;

    CheckQueue(ExecutionContext context) {
        this(context, new HeldChanges());
    }

    CheckQueue(ExecutionContext context, HeldChanges held) {
        this(context, held, Set.of(), NestedActions.ALONE);
    }

    /** Takes the changes that the statement has taken earlier, and the tables of {@link KeySchedule#actedOnByRouter}. */
    CheckQueue(ExecutionContext context, HeldChanges held, Set<Integer> actedOnByRouter, NestedActions nested) {
        this.held = held;
        this.actedOnByRouter = actedOnByRouter;
        this.nested = nested;
        this.calls = new KeyCalls(context);
        this.keys = Keys.of(context.schema());
    }

    /**
     * Processes the changes recorded on these shards. Returns them together with the shards that actions have changed.
     *
     * @param ending whether the transaction is about to commit, so that nothing stays deferred
     */
    Set<ShardId> run(Set<ShardId> written, boolean ending) {
        Set<ShardId> all = new TreeSet<>();
        for (Set<ShardId> round = written; !round.isEmpty() || !held.isEmpty(); ) {
            all.addAll(round);
            if (ending) {
                calls.shards()
                        .runAll(round.stream()
                                .map(shard -> ShardCall.read(shard, "SET CONSTRAINTS ALL IMMEDIATE", Bindings.NONE)
                                        .with(Trait.DRAINED)
                                        .with(Trait.ANY_EPOCH)
                                        .with(Trait.NO_SNAPSHOT))
                                .toList());
            }
            round = held.isEmpty() && actedOnByRouter.isEmpty() ? stream(round, ending) : collect(round, ending);
        }
        return all;
    }

    /** Brings the global indexes up to date, and keeps the changes of foreign keys for {@link #run}. */
    void hold(Set<ShardId> written) {
        ChangeFeed feed = new ChangeFeed(calls, written, false);
        for (String id = feed.nextId(); id != null; id = feed.nextId()) {
            String own = id;
            if (keys.foreignKey(id).isEmpty()) {
                index(id, feed, (index, change) -> {});
            } else {
                feed.takeRun(change -> held.add(own, change));
            }
        }
    }

    /** Acts on the changes as they arrive, and returns the shards that this has changed. */
    private Set<ShardId> stream(Set<ShardId> written, boolean ending) {
        ChangeFeed feed = new ChangeFeed(calls, written, false);
        Set<ShardId> changed = new TreeSet<>();
        for (String id = feed.nextId(); id != null; id = feed.nextId()) {
            calls.context().checkCanceled();
            CrossShardKey key = keys.foreignKey(id).orElse(null);
            if (key == null) {
                index(id, feed, (index, change) -> {});
            } else {
                changed.addAll(foreignKey(key, feed.peek().kind(), feed::takeRun, ending));
            }
        }
        return changed;
    }

    /** Leaves no change on a shard while an action runs, since the statements of its triggers would act on it. */
    private Set<ShardId> collect(Set<ShardId> written, boolean ending) {
        hold(written);
        Set<ShardId> changed = new TreeSet<>();
        held.take().forEach((group, changes) -> {
            calls.context().checkCanceled();
            CrossShardKey key = keys.foreignKey(group.id()).orElseThrow();
            if (actedOnByRouter.contains(key.definition().relation())) {
                hold(changed);
            }
            changed.addAll(foreignKey(key, group.kind(), changes::forEach, ending));
        });
        return changed;
    }

    boolean holdsChanges() {
        return !held.isEmpty();
    }

    /** Brings only the global indexes up to date, and shows each change to a listener first. */
    void entries(Set<ShardId> written, BiConsumer<GlobalIndex, Change> listener) {
        ChangeFeed feed = new ChangeFeed(calls, written, true);
        for (String id = feed.nextId(); id != null; id = feed.nextId()) {
            index(id, feed, listener);
        }
    }

    private void index(String id, ChangeFeed feed, BiConsumer<GlobalIndex, Change> listener) {
        GlobalIndex index = keys.indexes().get(id);
        if (index == null) {
            throw Diagnostic.error(
                            SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                            "shard " + feed.peek().shard() + " keeps a key that the schema does not have")
                    .withHint("Its schema was changed without the router. Run REINDEX DATABASE through the router.")
                    .toException();
        }
        if (feed.peek().kind() == Change.Kind.TRUNCATED) {
            feed.takeRun(change -> {});
            EntryWriter.clear(calls, index);
            return;
        }
        EntryWriter writer = new EntryWriter(calls, index, false);
        feed.takeRun(change -> {
            listener.accept(index, change);
            writer.add(change);
        });
        writer.flush();
    }

    private Set<ShardId> foreignKey(
            CrossShardKey key, Change.Kind kind, Consumer<Consumer<Change>> feed, boolean ending) {
        // The shards defer the changes of a key across shards themselves.
        if (!ending
                && !keys.foreignKeys().containsKey(key.id())
                && new ConstraintModes(calls.context()).isDeferred(key, kind)) {
            feed.accept(change -> PendingKeys.defer(calls.context(), key.id(), change));
            return Set.of();
        }
        boolean removes = kind == Change.Kind.DELETED || kind == Change.Kind.UPDATED;
        boolean whole = kind == Change.Kind.UPDATED && key.definition().onUpdate() == ForeignKey.Action.CASCADE;
        Set<ShardId> changed = new TreeSet<>();
        ForeignKeyChecks checks = new ForeignKeyChecks(calls, key);
        KeyChangeBuffer batch = new KeyChangeBuffer(whole ? MAX_CASCADE_BYTES : KeyCalls.BATCH_BYTES, changes -> {
            if (whole && changes.stream().mapToLong(Change::size).sum() >= MAX_CASCADE_BYTES) {
                throw Diagnostic.error(
                                "53400",
                                "foreign key \"" + key.name() + "\" would cascade more than "
                                        + (MAX_CASCADE_BYTES >> 20) + " MB of keys across shards")
                        .withHint("Update fewer rows in each statement.")
                        .toException();
            }
            if (removes) {
                changed.addAll(new ForeignKeyActions(
                                calls,
                                key,
                                kind == Change.Kind.DELETED,
                                actedOnByRouter.contains(key.definition().relation()),
                                nested)
                        .run(changes));
            } else if (kind == Change.Kind.MOVED) {
                checks.absent(changes, key.referrer(), true);
            } else {
                checks.requireReferenced(changes, true);
            }
        });
        // Every copy of a reference table records the same changes, so only one copy's are used.
        CrossShardKey.Side source = removes ? key.referenced() : key.referrer();
        feed.accept(change -> {
            if (!(source.placement().placement() instanceof Placement.Reference)
                    || source.distinctShards().contains(change.shard())) {
                batch.add(change);
            }
        });
        batch.flush();
        return changed;
    }
}
