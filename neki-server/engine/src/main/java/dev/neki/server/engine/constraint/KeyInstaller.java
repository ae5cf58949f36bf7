package dev.neki.server.engine.constraint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Installs on every shard the helper functions and triggers that the schema's cross-shard keys need, drops those no
 * longer needed, and builds new global indexes.
 */
public final class KeyInstaller {
    private final KeyCalls calls;

    /**
     * What the shards should have for one key.
     *
     * @param script makes the helpers, or brings them up to date
     * @param placement that of an index's entries
     * @param anchors the indexes that the helpers may be dropped with, any of which may equal the key's own
     */
    record Helpers(String script, String placement, List<Integer> anchors) {
        String registration(String id) {
            return "SELECT pg_neki.register('%s', '%s', %s);\n"
                    .formatted(id, installed().fingerprint(), Quoting.string(placement));
        }

        Installed installed() {
            return new Installed(UUID.nameUUIDFromBytes(script.getBytes(UTF_8)).toString(), placement);
        }
    }

    /** What a shard has for one key. */
    record Installed(String fingerprint, String placement) {}

    public KeyInstaller(ExecutionContext context) {
        this.calls = new KeyCalls(context);
    }

    /**
     * Follows the transaction's change of the schema or the topology. It looks only at the keys that have changed, since
     * another transaction may be changing the others.
     *
     * @param before the keys of the tables that it has affected, as they were
     * @param rewritten tells the indexes whose rows have got new values with no trigger firing
     */
    void follow(Keys before, Keys now, Predicate<GlobalIndex> rewritten) {
        Map<String, Helpers> earlier = helpers(before);
        Map<String, Helpers> wanted = helpers(now);
        Set<String> changed = new TreeSet<>(wanted.keySet());
        changed.addAll(earlier.keySet());
        changed.removeIf(id -> Objects.equals(earlier.get(id), wanted.get(id)));
        Set<String> stale = now.indexes().values().stream()
                .filter(rewritten)
                .map(GlobalIndex::id)
                .collect(Collectors.toSet());
        changed.addAll(stale);
        if (!changed.isEmpty()) {
            update(wanted, installed(false), changed, stale);
        }
        new PostponedKeyInstaller(calls, now).followOwners(before);
    }

    /** Makes writes maintain a new index from now on, and records that it is incomplete. */
    void begin(GlobalIndex index) {
        Helpers helpers = helpersOf(index);
        calls.install(
                calls.allShards(),
                helpers.script() + new Helpers(helpers.script(), "", helpers.anchors()).registration(index.id()));
    }

    /** Records that an index started by {@link #begin} is complete. */
    void complete(GlobalIndex index) {
        calls.install(
                calls.allShards(),
                "UPDATE __neki.key_helpers SET placement = %s WHERE id = '%s'"
                        .formatted(Quoting.string(helpersOf(index).placement()), index.id()));
    }

    private Helpers helpersOf(GlobalIndex index) {
        return requireNonNull(helpers(Keys.of(calls.context().schema())).get(index.id()));
    }

    static String removal(String id) {
        return "SELECT pg_neki.forget(" + Quoting.string(id) + ");\n";
    }

    /** Rebuilds the global indexes that a REINDEX covers. The shards have rebuilt their own. */
    public void reindex(MaintenanceStatement.Reindex reindex) {
        ExecutionContext context = calls.context();
        Catalog catalog = context.schema().catalog();
        QualifiedName name = reindex.name();
        if (reindex.scope() == MaintenanceStatement.Reindex.Scope.SYSTEM
                || Keys.of(context.schema()).isEmpty()) {
            return;
        }
        String schema = name == null ? null : name.schema();
        List<String> path = schema == null
                ? catalog.searchPath(
                        context.frame().searchPath(), context.frame().role())
                : List.of(schema);
        Predicate<GlobalIndex> covered = index -> name == null
                || switch (reindex.scope()) {
                    case INDEX ->
                        index.name().equals(name.name())
                                && path.contains(index.table().schema());
                    case TABLE ->
                        catalog.relation(path, name.name())
                                .filter(table -> catalog.withDescendants(table).contains(index.table()))
                                .isPresent();
                    case SCHEMA -> index.table().schema().equals(name.name());
                    case SYSTEM, DATABASE -> true;
                };

        calls.install(calls.allShards(), "DELETE FROM __neki.key_changes WHERE writer <> pg_current_xact_id()");
        repair(covered.and(index -> !reindex.concurrently()));
    }

    /** Installs missing helpers and drops surplus ones on every shard, and rebuilds the selected indexes. */
    public void repair(Predicate<GlobalIndex> rebuilt) {
        Keys now = Keys.of(calls.context().schema());
        Map<String, Helpers> wanted = helpers(now);
        Map<ShardId, Map<String, Installed>> installed = installed(true);
        Set<String> all = new TreeSet<>(wanted.keySet());
        installed.values().forEach(own -> all.addAll(own.keySet()));
        if (installed.values().stream().anyMatch(own -> !own.keySet().equals(wanted.keySet()))) {
            calls.context().changeSchema();
        }
        update(
                wanted,
                installed,
                all,
                now.indexes().values().stream()
                        .filter(rebuilt)
                        .map(GlobalIndex::id)
                        .collect(Collectors.toSet()));
    }

    static Map<String, Helpers> helpers(Keys keys) {
        Catalog catalog = keys.placements().catalog();
        Map<String, Helpers> helpers = new HashMap<>();
        keys.indexes().forEach((id, index) -> {
            Index backing = index.backing();
            String timing = "-- " + (backing != null && backing.initiallyDeferred()) + "\n";
            helpers.put(
                    id,
                    new Helpers(
                            timing + new IndexScript(index, keys.placements()).write(),
                            index.entries().map().describe(),
                            index.table().indexes().stream().map(Index::oid).toList()));
        });
        // The placement is part of the script's fingerprint, so a move reinstalls it. Its lock then waits for the
        // transactions that would look for rows in their old place.
        keys.foreignKeys().forEach((id, key) -> {
            ForeignKey definition = key.definition();
            String facts = Stream.of(key.referrer(), key.referenced())
                    .map(side -> side.placement().placement() instanceof Placement.Sharded sharded
                            ? sharded.index() + sharded.map().describe()
                            : side.placement().shards().toString())
                    .collect(joining(
                            " ",
                            definition.deferrable() + " " + definition.initiallyDeferred() + " "
                                    + (definition.parent() == 0),
                            key.referrer().placement().key().stream()
                                    .map(part -> part.column().type())
                                    .toList()
                                    .toString()));
            helpers.put(
                    id,
                    new Helpers(
                            "-- " + UUID.nameUUIDFromBytes(facts.getBytes(UTF_8)) + "\n"
                                    + new ForeignKeyScript(key, catalog).write(),
                            "",
                            List.of()));
        });
        return helpers;
    }

    /**
     * Returns the helpers installed on each shard. Set {@code inEpoch} to compare all keys, which requires the current
     * schema epoch.
     */
    Map<ShardId, Map<String, Installed>> installed(boolean inEpoch) {
        List<ShardCall> reads = calls.allShards().stream()
                .map(shard -> ShardCall.read(shard, "SELECT * FROM __neki.installed_keys($1)", Bindings.withPermit())
                        .with(ShardCall.Trait.SECRET)
                        .with(ShardCall.Trait.DRAINED)
                        .withIf(!inEpoch, ShardCall.Trait.ANY_EPOCH))
                .toList();
        Iterator<ShardResult> results = calls.shards().runAll(reads).iterator();
        Map<ShardId, Map<String, Installed>> installed = new TreeMap<>();
        for (ShardCall read : reads) {
            Map<String, Installed> own = new HashMap<>();
            results.next()
                    .text()
                    .forEach(row -> own.put(
                            requireNonNull(row.get(0)),
                            new Installed(requireNonNull(row.get(1)), requireNonNull(row.get(2)))));
            installed.put(read.shard(), own);
        }
        return installed;
    }

    private void update(
            Map<String, Helpers> wanted,
            Map<ShardId, Map<String, Installed>> installed,
            Set<String> ids,
            Set<String> stale) {
        StringBuilder removals = new StringBuilder();
        StringBuilder additions = new StringBuilder();
        List<GlobalIndex> unbuilt = new ArrayList<>();
        for (String id : ids) {
            Helpers helpers = wanted.get(id);
            if (helpers == null) {
                removals.append(removal(id));
                continue;
            }
            List<@Nullable Installed> states = installed.values().stream()
                    .<@Nullable Installed>map(own -> own.get(id))
                    .toList();
            GlobalIndex index = Keys.of(calls.context().schema()).indexes().get(id);
            if (index != null
                    && index.isBuilding()
                    && !stale.contains(id)
                    && states.stream()
                            .allMatch(
                                    state -> state != null && state.placement().isEmpty())) {
                // Filling it is left to its own statement, or to REINDEX.
                begin(index);
                continue;
            }
            boolean built = !stale.contains(id)
                    && states.stream()
                            .allMatch(
                                    state -> state != null && state.placement().equals(helpers.placement()));
            if (!built || !states.stream().allMatch(helpers.installed()::equals)) {
                additions.append(helpers.script()).append(helpers.registration(id));
            }
            if (index != null && !built) {
                unbuilt.add(index);
                additions
                        .append("DELETE FROM __neki.key_changes WHERE id = '")
                        .append(id)
                        .append("';\n");
            }
        }
        if (!removals.isEmpty() || !additions.isEmpty()) {
            calls.install(calls.allShards(), removals.append(additions).toString());
        }
        unbuilt.forEach(this::build);
    }

    private void build(GlobalIndex index) {
        new UnseenCommits(calls).requireCurrent(index.table(), index.rows().shards());
        EntryWriter.clear(calls, index);
        EntryWriter writer = new EntryWriter(calls, index, true);
        withAllRows(calls, index.table(), () -> {
            List<ShardRows> scans = index.rows().shards().stream()
                    .map(shard -> calls.shards().start(calls.scan(shard, index.id() + "_scan")))
                    .toList();
            for (ShardRows rows : scans) {
                new RowCursor(rows, Change.SCAN_WIDTH)
                        .forEach(row -> writer.add(Change.scanned(rows.shard(), Change.Kind.ENTRY, row)));
            }
            return writer;
        });
        writer.flush();
    }

    /**
     * Runs work that must see all rows as the table's owner, by lifting FORCE ROW LEVEL SECURITY within this
     * transaction only.
     */
    static <T> T withAllRows(KeyCalls calls, Relation table, Supplier<T> work) {
        if (!table.forceRowSecurity()) {
            return work.get();
        }
        String force = "UPDATE pg_class SET relforcerowsecurity = %b WHERE oid = %s";
        calls.install(calls.allShards(), force.formatted(false, KeySql.regclass(table)));
        T result = work.get();
        calls.install(calls.allShards(), force.formatted(true, KeySql.regclass(table)));
        return result;
    }
}
