package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.catalog.Relation;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.constraint.Verification.Problem;
import dev.neki.topology.KeyValue;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Checks that every shard has each key's helpers, that global indexes match their rows, and that references lead to rows. */
record KeyAudit(KeyCalls calls, Consumer<Problem> report) {
    private static final String BROKEN_INDEX = "broken global index";
    private static final String BROKEN_KEY = "broken foreign key";

    /** Entries are checksummed in this many buckets, which estimates how many differ in constant memory. */
    private static final int GROUPS = 1 << 16;

    void check(Keys keys, List<Relation> readable) {
        Map<String, KeyInstaller.Helpers> wanted = KeyInstaller.helpers(keys);
        Map<ShardId, Map<String, KeyInstaller.Installed>> installed = new KeyInstaller(calls.context()).installed(true);
        Function<String, List<ShardId>> lacking = id -> installed.entrySet().stream()
                .filter(own -> !requireNonNull(wanted.get(id))
                        .installed()
                        .equals(own.getValue().get(id)))
                .map(Map.Entry::getKey)
                .toList();
        for (GlobalIndex index : keys.indexes().values()) {
            List<ShardId> shards = lacking.apply(index.id());
            shards.forEach(shard -> report.accept(Problem.of(
                    BROKEN_INDEX, index.table(), shard, "\"" + index.name() + "\" is not kept on this shard")));
            if (shards.isEmpty() && readable.contains(index.table())) {
                KeyInstaller.withAllRows(calls, index.table(), () -> compare(index))
                        .ifPresent(report);
            }
        }
        for (CrossShardKey key : keys.foreignKeys().values()) {
            Relation table = key.referrer().table();
            List<ShardId> shards = lacking.apply(key.id());
            shards.forEach(shard -> report.accept(
                    Problem.of(BROKEN_KEY, table, shard, "\"" + key.name() + "\" is not kept on this shard")));
            boolean scannable = Stream.of(table, key.referenced().table())
                    .flatMap(each -> keys.placements().catalog().withDescendants(each).stream())
                    .allMatch(part -> part.kind() != Relation.Kind.TABLE || readable.contains(part));
            if (shards.isEmpty()
                    && scannable
                    && key.definition().parent() == 0
                    && key.definition().validated()) {
                findOrphans(key);
            }
        }
    }

    private Optional<Problem> compare(GlobalIndex index) {
        long[] sums = new long[GROUPS];
        long[] counts = new long[2];
        List<ShardCall> scans = Stream.of("_scan", "_stored")
                .flatMap(name -> calls.allShards().stream().map(shard -> calls.scan(shard, index.id() + name)))
                .toList();
        List<ShardRows> streams = calls.shards().openTogether(scans);
        for (int position = 0; position < streams.size(); position++) {
            ShardId shard = streams.get(position).shard();
            boolean stored = position >= streams.size() / 2;
            new RowCursor(streams.get(position), Change.SCAN_WIDTH).forEach(row -> {
                Change found = Change.scanned(shard, Change.Kind.ENTRY, row);
                Entry entry = stored
                        ? new Entry(
                                ByteBuffer.wrap(found.hashed()).getLong(),
                                ByteBuffer.wrap(found.shardKey()).getLong(),
                                found.key())
                        : Entry.of(index, found);
                String placed = (stored ? shard : index.entries().shardAt(entry.hash())) + entry.literal();
                long hash = index.entries().positionOf(List.of(KeyValue.ofText(placed)));
                sums[Math.floorMod(hash, GROUPS)] += stored ? -hash : hash;
                counts[stored ? 1 : 0]++;
            });
        }
        long differing = Arrays.stream(sums).filter(sum -> sum != 0).count();
        String detail = "\"%s\" has %d entries for %d rows, and at least %d of them are missing, left over or wrong"
                .formatted(index.name(), counts[1], counts[0], differing);
        return differing == 0 ? Optional.empty() : Optional.of(Problem.of(BROKEN_INDEX, index.table(), null, detail));
    }

    private void findOrphans(CrossShardKey key) {
        ForeignKeyChecks checks = new ForeignKeyChecks(calls, key);
        Map<ShardId, Change> examples = new TreeMap<>();
        checks.scan(referred ->
                checks.broken(referred, false).forEach(orphan -> examples.putIfAbsent(orphan.shard(), orphan)));
        examples.forEach((shard, orphan) -> report.accept(Problem.of(
                BROKEN_KEY,
                key.referrer().table(),
                shard,
                "under \"" + key.name() + "\" rows refer to keys that no row has, such as (" + orphan.describe()
                        + ")")));
    }
}
