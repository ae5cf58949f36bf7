package dev.neki.server.engine.constraint;

import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.RowMovedException;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Uses global indexes to send a route to fewer shards.
 *
 * <p>The index entries are read before the statement has its snapshot, so they must be confirmed. For a single row, it
 * is enough that its entry has the same version before and after the statement is bound. Otherwise the entries are read
 * again in the statement's snapshot.
 */
public final class GlobalLookups {
    private final KeyCalls calls;
    private final ShardSelector selector;
    private final Arguments arguments;
    private final Map<ShardSelector, EntryLookup> lookups = new LinkedHashMap<>();
    private final List<EntryLookup.Found> found;

    private GlobalLookups(ExecutionContext context, ShardSelector selector, boolean writes) {
        this.arguments = context.arguments();
        this.calls = new KeyCalls(context);
        this.selector = selector;
        collect(selector);
        // SERIALIZABLE needs predicate locks on every shard that could hold a matching row, so no shard may be skipped.
        // The entries may be newer than a held snapshot.
        if (context.shards().isSerializable() || context.shards().hasEarlierSnapshot() || (writes && !isOfOneRow())) {
            lookups.clear();
        }
        this.found = lookUp();
    }

    /** Reads the entries, if the selector has any to read. */
    public static Optional<GlobalLookups> of(ShardSelector selector, Effects effects, ExecutionContext context) {
        return Optional.of(new GlobalLookups(context, selector, effects.writes()))
                .filter(made -> !made.found.isEmpty() && made.found.stream().allMatch(EntryLookup.Found::usable));
    }

    /**
     * Returns the shards that have rows with these hashes of a key, if the index can tell. The entries need no confirming, since
     * they are read in the snapshot that the statement holds.
     */
    public static Optional<Set<ShardId>> inHeldSnapshot(
            GlobalIndex index, Collection<Long> hashes, ExecutionContext context) {
        if (context.shards().isSerializable()) {
            return Optional.empty();
        }
        return Optional.of(new EntryLookup(new KeyCalls(context), index, hashes).runInSnapshot())
                .filter(EntryLookup.Found::usable)
                .map(found ->
                        found.shards().values().stream().flatMap(Set::stream).collect(Collectors.toSet()));
    }

    /**
     * Returns the shards that have matching rows. If none has, it returns one shard, so that the statement still runs.
     */
    public List<ShardId> shards() {
        return shards(selector);
    }

    /** Returns the same for a part of the selector. */
    public List<ShardId> shards(ShardSelector part) {
        List<ShardId> matching = resolved(part, found).matching(arguments);
        return matching.isEmpty() ? List.of(calls.shards().preferred(part.candidates())) : matching;
    }

    /** Opens reads on those shards and any others in one snapshot, or returns null if they are no longer the right ones. */
    public @Nullable List<ShardRows> open(List<ShardCall> reads) {
        Shards shards = calls.shards();
        if (shards.hasTransactionSnapshot()) {
            return shards.openTogether(reads);
        }
        List<ShardRows> streams;
        boolean right;
        if (isOfOneRow() && !found.getFirst().shards().isEmpty()) {
            streams = shards.openTogether(reads);
            right = areUnchanged();
        } else {
            List<List<ShardCall>> again =
                    lookups.values().stream().map(EntryLookup::reads).toList();
            List<ShardRows> all = shards.openTogether(
                    Stream.concat(reads.stream(), again.stream().flatMap(List::stream))
                            .toList());
            all.subList(reads.size(), all.size()).forEach(ShardRows::prefetch);
            streams = all.subList(0, reads.size());
            Iterator<ShardRows> rest = all.listIterator(reads.size());
            Iterator<List<ShardCall>> counts = again.iterator();
            List<EntryLookup.Found> now = lookups.values().stream()
                    .map(lookup -> lookup.read(counts.next().stream()
                            .map(call -> rest.next().collect())
                            .toList()))
                    .toList();
            right = now.stream().allMatch(EntryLookup.Found::usable)
                    && lookups.keySet().stream()
                            .allMatch(part -> resolved(part, found)
                                    .candidates()
                                    .containsAll(resolved(part, now).candidates()));
        }
        if (!right) {
            streams.forEach(ShardRows::close);
        }
        return right ? streams : null;
    }

    /** Whether the whole selector is the lookup of one row, which has been found. */
    public boolean hasFoundOnlyRow() {
        return isOfOneRow()
                && lookups.containsKey(selector)
                && !found.getFirst().shards().isEmpty()
                && shards().size() == 1;
    }

    /** Tells whether the entries still have the versions that were found. */
    public boolean areUnchanged() {
        return lookUp().equals(found);
    }

    /** Throws if a write has missed its row, because that has left the shard since its entry was read. */
    public void confirmWrite() {
        if (!calls.shards().hasTransactionSnapshot()
                && !found.getFirst().shards().isEmpty()
                && !shards().containsAll(matching(lookUp()))) {
            throw new RowMovedException(
                    "tuple to be locked was already moved to another shard due to concurrent update");
        }
    }

    private boolean isOfOneRow() {
        return lookups.size() == 1
                && lookups.values().stream()
                        .allMatch(lookup ->
                                lookup.index().unique() && lookup.hashes().size() == 1);
    }

    private List<EntryLookup.Found> lookUp() {
        return lookups.values().stream().map(EntryLookup::run).toList();
    }

    private void collect(ShardSelector part) {
        switch (part) {
            case ShardSelector.ByGlobalKey byKey -> {
                List<Long> hashes = byKey.hashes(arguments);
                if (hashes != null) {
                    lookups.put(part, new EntryLookup(calls, byKey.index(), hashes));
                }
            }
            case ShardSelector.Union union -> union.parts().forEach(this::collect);
            case ShardSelector.Intersection all -> all.parts().forEach(this::collect);
            default -> {}
        }
    }

    private List<ShardId> matching(List<EntryLookup.Found> entries) {
        return resolved(selector, entries).matching(arguments);
    }

    private ShardSelector resolved(ShardSelector part, List<EntryLookup.Found> entries) {
        int position = List.copyOf(lookups.keySet()).indexOf(part);
        if (position >= 0) {
            return new ShardSelector.Fixed(entries.get(position).shards().values().stream()
                    .flatMap(Set::stream)
                    .distinct()
                    .sorted()
                    .toList());
        }
        return switch (part) {
            case ShardSelector.Union union ->
                new ShardSelector.Union(union.parts().stream()
                        .map(each -> resolved(each, entries))
                        .toList());
            case ShardSelector.Intersection all ->
                new ShardSelector.Intersection(all.parts().stream()
                        .map(each -> resolved(each, entries))
                        .toList());
            default -> part;
        };
    }
}
