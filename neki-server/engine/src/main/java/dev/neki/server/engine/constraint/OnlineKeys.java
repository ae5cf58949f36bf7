package dev.neki.server.engine.constraint;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.keys.ColocatedKeys;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.engine.context.Schema;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operations on cross-shard keys that a resharding workflow needs. The workflow fills the entry tables itself. */
public final class OnlineKeys {
    private OnlineKeys() {}

    /** An entry as the text of a row of its index's table, and the hash that places it. */
    public record StoredEntry(long hash, long owner, String literal) {}

    /** Throws if a constraint cannot hold under the schema's topology. */
    public static void check(Schema schema) {
        KeyRules.check(schema);
    }

    /** Throws if rows that a workflow copies unchecked would be taken to keep a declaration that they have never had to. */
    public static void requireNoNewDeclaration(Schema before, Schema after, boolean replacesRows) {
        ColocatedKeys declared = new ColocatedKeys(after.placements());
        after.catalog().userObjects().relations().stream()
                .flatMap(table -> table.foreignKeys().stream())
                .filter(key -> replacesRows ? declared.widened(key).isPresent() : isNewlyColocated(key, before, after))
                .findFirst()
                .ifPresent(key -> {
                    throw PostgresException.unsupported(
                            "a workflow cannot check that foreign key \"" + key.name()
                                    + "\" stays within one shard key",
                            "Take it out of colocated_foreign_keys, and declare it again afterwards.");
                });
    }

    /** Whether a valid key must now stay within one shard key, and did not have to stay within that one before. */
    static boolean isNewlyColocated(ForeignKey key, Schema before, Schema after) {
        Optional<List<List<Integer>>> now = widenedColumns(key.relation(), key.oid(), after);
        return key.validated() && now.isPresent() && !now.equals(widenedColumns(key.relation(), key.oid(), before));
    }

    private static Optional<List<List<Integer>>> widenedColumns(int table, int key, Schema schema) {
        Placements placements = schema.placements();
        return schema.catalog().findRelation(table).stream()
                .flatMap(relation -> relation.foreignKeys().stream())
                .filter(found -> found.oid() == key)
                .map(found -> CrossShardKey.of(placements, found))
                .filter(wide -> wide.addedColumns() > 0)
                .map(wide -> Stream.of(wide.referrer(), wide.referenced())
                        .map(side ->
                                side.columns().stream().map(Attribute::number).toList())
                        .toList())
                .findFirst();
    }

    /** Returns the global indexes by id. */
    public static Map<String, GlobalIndex> indexes(Schema schema) {
        return Collections.unmodifiableMap(Keys.of(schema).indexes());
    }

    /** Returns the statements that make an index's table of entries, which does no harm before it is needed. */
    public static String table(GlobalIndex index, Schema schema) {
        return script(index, schema).table();
    }

    /** Returns a query for the entries of some rows, as one JSON array whose elements {@link #entry} reads. */
    public static String entriesOf(String rows, GlobalIndex index, Schema schema) {
        IndexScript script = script(index, schema);
        return "SELECT coalesce(json_agg(" + IndexScript.listed() + "), '[]')"
                + " FROM (SELECT " + script.entry() + " FROM (" + rows + " OFFSET 0) watched WHERE " + script.hasEntry()
                + ") entries";
    }

    public static StoredEntry entry(GlobalIndex index, JsonNode element) {
        Entry entry = Entry.of(index, Change.listed(index.rows().shards().getFirst(), element));
        return new StoredEntry(entry.hash(), entry.owner(), entry.literal());
    }

    /**
     * Returns the script for {@code __neki.install_keys} that gives a shard the helpers of another topology. It reads no
     * rows, and leaves alone the helpers that stay as they are.
     *
     * @param before null for a shard that has none
     */
    public static String transition(@Nullable Schema before, Schema after) {
        Map<String, KeyInstaller.Helpers> earlier = before == null ? Map.of() : KeyInstaller.helpers(Keys.of(before));
        Map<String, KeyInstaller.Helpers> wanted = new TreeMap<>(KeyInstaller.helpers(Keys.of(after)));
        StringBuilder script = new StringBuilder();
        earlier.keySet().stream()
                .filter(id -> !wanted.containsKey(id))
                .forEach(id -> script.append(KeyInstaller.removal(id)));
        wanted.forEach((id, helpers) -> {
            KeyInstaller.Helpers had = earlier.get(id);
            if (had == null || !statements(had).equals(statements(helpers))) {
                script.append(helpers.script());
            }
            if (!helpers.equals(had)) {
                script.append(helpers.registration(id));
            }
        });
        return script.toString();
    }

    /** Returns the script that makes all of a shard's helpers again. Its entries stay, and so does whether they are whole. */
    public static String renewal(Schema schema) {
        Map<String, KeyInstaller.Helpers> wanted = new TreeMap<>(KeyInstaller.helpers(Keys.of(schema)));
        StringBuilder script = new StringBuilder();
        // Ids are made from OIDs, some of which pg_upgrade changes.
        indexes(schema)
                .forEach((id, index) -> script.append("SELECT pg_neki.claim_entries('%s', %s);\n"
                        .formatted(id, Quoting.string(script(index, schema).label()))));
        script.append("SELECT pg_neki.forget(id) FROM __neki.key_helpers WHERE id <> ALL ('{%s}');\n"
                .formatted(String.join(",", wanted.keySet())));
        wanted.forEach((id, helpers) -> script.append(helpers.script())
                .append(
                        "SELECT pg_neki.register('%1$s', '%2$s', coalesce((SELECT placement FROM __neki.key_helpers WHERE id = '%1$s'), ''));\n"
                                .formatted(id, helpers.installed().fingerprint())));
        return script.toString();
    }

    /** A script starts with a comment that changes with the placement. */
    private static String statements(KeyInstaller.Helpers helpers) {
        return helpers.script().substring(helpers.script().indexOf('\n'));
    }

    private static IndexScript script(GlobalIndex index, Schema schema) {
        return new IndexScript(index, Keys.of(schema).placements());
    }
}
