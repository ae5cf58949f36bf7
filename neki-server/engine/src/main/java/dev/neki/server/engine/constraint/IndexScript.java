package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.keys.GlobalIndex.Part;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes the SQL that defines one global index's entry table, helper functions and capture triggers. */
final class IndexScript {
    private final GlobalIndex index;
    private final Placements placements;
    private final KeySql sql;
    private final String entries;
    private final String anchor;

    IndexScript(GlobalIndex index, Placements placements) {
        this.placements = placements;
        Relation table = index.table();
        this.index = index;
        this.sql = new KeySql(placements.catalog());
        this.entries = "__neki." + index.id();
        this.anchor = "'pg_class', "
                + Quoting.string(
                        TypeNames.qualified(table.schema(), index.backing() == null ? table.name() : index.name()))
                + "::regclass";
    }

    /** Returns the script, which keeps the entries that are there. */
    String write() {
        return "LOCK TABLE ONLY " + KeySql.table(index.table()) + " IN SHARE ROW EXCLUSIVE MODE;\n" + table()
                + parser() + readers() + writer() + triggers()
                + (index.backing() == null || index.isExclusion()
                        ? ""
                        : locker() + ConflictingRowMover.script(index, placements, this::hasKey, anchor));
    }

    /** Returns the select list of a row's entry, over the table's columns: as {@link Change#scanned} reads it. */
    String entry() {
        String key = KeySql.array(storedParts().stream()
                .map(part -> sql.text(value(part), part.type().oid())));
        String hashed = KeySql.binary(index.hashedParts().stream()
                .map(part -> part.hashing() == GlobalIndex.Hashing.ROUTER
                        ? value(part)
                        : "pg_catalog.hash_record(ROW(" + value(part) + "))"));
        String shardKey = KeySql.binary(index.rows().key().stream()
                .map(part -> sql.hashable(
                        Quoting.identifier(part.column().name()), part.column().type())));
        return key + " AS key, " + hashed + " AS hashed, " + shardKey + " AS shard_key";
    }

    /** Returns the columns of {@link #entry} as one JSON array, which {@link Change#listed} reads. */
    static String listed() {
        return "jsonb_build_array(key, encode(hashed, 'hex'), encode(shard_key, 'hex'))";
    }

    /** Returns the condition for a row to have an entry. */
    String hasEntry() {
        // One call cannot take arguments with different explicit collations.
        String notNull = index.nullsNotDistinct()
                ? "true"
                : index.parts().stream()
                        .map(part -> "pg_catalog.num_nulls(" + value(part) + ") OPERATOR(pg_catalog.=) 0")
                        .collect(joining(" AND ", "(", ")"));
        // The key of a row outside a partial index may not even be computable.
        return index.predicateSql() == null
                ? notNull
                : "CASE WHEN " + index.predicateSql() + " THEN " + notNull + " END";
    }

    /** Returns the condition that a row conflicts with the key which a JSON array gives as text. */
    String hasKey(String array) {
        return IntStream.range(0, index.parts().size())
                .mapToObj(position -> {
                    Part part = index.parts().get(position);
                    return equal(
                            part,
                            value(part),
                            sql.fromText(array + " ->> " + position, part.type().oid()));
                })
                .collect(joining(
                        " AND ", index.predicateSql() == null ? "" : "(" + index.predicateSql() + ") AND ", ""));
    }

    private String equal(Part part, String left, String right) {
        if (part.key().equality() == 0) {
            return "record_eq(ROW(" + left + "), ROW(" + right + "))";
        }
        String equal = left + " " + sql.operator(part.key().equality()) + " " + right;
        return index.nullsNotDistinct() ? "(" + equal + " OR num_nulls(" + left + ", " + right + ") = 2)" : equal;
    }

    private String value(Part part) {
        return "((" + part.sql() + ")" + sql.collate(part.key().collation()) + ")";
    }

    private List<Part> storedParts() {
        return index.rejectsConflicts() ? index.parts() : List.of();
    }

    private String each(String separator, BiFunction<String, Part, String> piece) {
        return IntStream.range(0, storedParts().size())
                .mapToObj(part ->
                        separator + piece.apply("k" + (part + 1), storedParts().get(part)))
                .collect(joining());
    }

    /** Returns the comment on the table of entries, by which it is found if its id has changed. */
    String label() {
        return "Entries of " + Quoting.identifier(index.name()) + " on " + KeySql.table(index.table());
    }

    String table() {
        String columns = each(
                ", ",
                (name, part) -> name + " " + sql.type(part.type().oid())
                        + sql.collate(part.key().collation()));
        String key = index.unique() ? each(", ", IndexScript::withOperatorClass) : ", owner";
        return """
                CREATE TABLE IF NOT EXISTS %1$s (hash bigint NOT NULL, owner bigint NOT NULL%2$s);
                CREATE %3$s INDEX IF NOT EXISTS %4$s_key ON %1$s (hash%5$s) %6$s;
                ALTER TABLE %1$s ALTER COLUMN owner SET STATISTICS 0%8$s;
                COMMENT ON TABLE %1$s IS %9$s;
                UPDATE pg_class SET relreplident = 'f' WHERE oid = '%1$s'::regclass;
                SELECT pg_neki.protect('%1$s'), pg_neki.tie('pg_class', '%1$s'::regclass, %7$s);
                """.formatted(
                entries,
                columns + exclusion(),
                index.unique() ? "UNIQUE" : "",
                index.id(),
                key,
                index.nullsNotDistinct() ? "NULLS NOT DISTINCT" : "",
                anchor,
                // ANALYZE would copy keys into pg_statistic, and call a range type's own function as a superuser.
                each(", ", (name, part) -> "ALTER COLUMN " + name + " SET STATISTICS 0"),
                Quoting.string(label()));
    }

    private static String withOperatorClass(String name, Part part) {
        return name + " " + Objects.requireNonNullElse(part.key().operatorClass(), "");
    }

    /** Entries that conflict have one hash and so lie on one shard, which can keep the table's own constraint on them. */
    private String exclusion() {
        if (!index.isExclusion()) {
            return "";
        }
        String elements = each(
                ", ",
                (name, part) -> withOperatorClass(name, part) + " WITH "
                        + sql.operator(part.key().equality()));
        return ", EXCLUDE USING %s (%s)"
                .formatted(
                        Quoting.identifier(requireNonNull(index.backing()).method()),
                        elements.substring(", ".length()));
    }

    /**
     * Defines the function that parses entries as the table's owner, if a key has a user's type. Parsing runs the checks of
     * any domain inside it, and DDL that the router does not see may have put one there.
     */
    private String parser() {
        return hasUsersType()
                ? KeySql.function(
                        index.id() + "_parse",
                        "(jsonb, anyelement) RETURNS anyarray " + KeySql.SAFE_PATH,
                        "BEGIN RETURN " + parsed("$1") + "; END",
                        index.table(),
                        anchor)
                : "";
    }

    /** Returns the statements that fill an array of entries from a JSON array of their literals. */
    private String parse(String variable, String literals) {
        // A domain's check may change the search path.
        return hasUsersType()
                ? "%s := pg_neki.%s_parse(%s, NULL::%s); SET LOCAL search_path = pg_catalog, pg_temp;"
                        .formatted(variable, index.id(), literals, entries)
                : variable + " := " + parsed(literals) + ";";
    }

    private String parsed(String literals) {
        return "ARRAY(SELECT literal::" + entries + " FROM jsonb_array_elements_text(" + literals + ") literal)";
    }

    private boolean hasUsersType() {
        return storedParts().stream()
                .anyMatch(part ->
                        !placements.catalog().baseType(part.type().oid()).isBuiltIn());
    }

    private String readers() {
        String scan = "BEGIN RETURN QUERY SELECT " + entry() + " FROM ONLY " + KeySql.table(index.table()) + " WHERE "
                + hasEntry() + "; END";
        String storedKey = KeySql.array(IntStream.range(0, storedParts().size())
                .mapToObj(part -> sql.text(
                        "k" + (part + 1), storedParts().get(part).type().oid())));
        String stored = "BEGIN RETURN QUERY SELECT " + storedKey + ", int8send(hash), int8send(owner) FROM " + entries
                + "; END";
        // For each of some entries: the owner of a stored one that it conflicts with, or else that of the first given
        // one with its key.
        String firstGiven = index.isExclusion()
                ? "given.owner"
                : "first_value(given.owner) OVER (PARTITION BY given.hash%s ORDER BY given.ordinality)"
                        .formatted(each(", ", (name, part) -> "given." + name));
        String owners = """
                DECLARE
                    asked %1$s[];
                BEGIN
                    %4$s
                    RETURN (
                        SELECT jsonb_agg(owner ORDER BY ordinality) FROM (
                            SELECT given.ordinality, coalesce(
                                (SELECT stored.owner FROM %1$s stored WHERE %2$s LIMIT 1),
                                %3$s) AS owner
                            FROM unnest(asked) WITH ORDINALITY AS given) found);
                END""".formatted(entries, conflictsWithGiven(), firstGiven, parse("asked", "$1"));
        return KeySql.function(index.id() + "_scan", KeySql.SCAN, scan, index.table(), anchor)
                + KeySql.function(index.id() + "_stored", KeySql.SCAN, stored, null, anchor)
                + KeySql.function(index.id() + "_owners", byIndex(), owners, null, anchor);
    }

    /**
     * Locks the rows of some keys, and returns their entries and how many keys it has got through. It waits only while it
     * holds no row, so that no client's transaction can deadlock with it.
     */
    private String locker() {
        String row = "FROM ONLY " + KeySql.table(index.table()) + " WHERE " + hasKey("__neki_key");
        String body = """
                DECLARE
                    __neki_key jsonb;
                    __neki_entry jsonb;
                    __neki_entries jsonb[] := '{}';
                    __neki_taken integer := 0;
                BEGIN
                    FOR __neki_key IN SELECT jsonb_array_elements($1) LOOP
                        IF __neki_taken = 0 THEN
                            PERFORM %1$s FOR SHARE;
                        END IF;
                        SELECT %2$s INTO __neki_entry FROM (SELECT %3$s %1$s FOR SHARE SKIP LOCKED) entry;
                        IF FOUND THEN
                            __neki_entries := __neki_entries || __neki_entry;
                        ELSE
                            EXIT WHEN EXISTS (SELECT %1$s);
                        END IF;
                        __neki_taken := __neki_taken + 1;
                    END LOOP;
                    RETURN jsonb_build_object('taken', __neki_taken, 'entries', __neki_entries);
                END""".formatted(row, listed(), entry());
        return KeySql.function(
                index.id() + "_lock", byIndex() + " SET row_security = off", body, index.table(), anchor);
    }

    /**
     * In a non-unique index, equal entries are interchangeable, so a writer deletes any one that is not locked. If
     * another writer has just deleted the only one in its snapshot, a second try finds the one that remains.
     */
    private String writer() {
        String body = """
                DECLARE
                    removed %1$s[];
                    added %1$s[];
                    given %1$s;
                BEGIN
                    %6$s
                    %4$s
                    %5$s
                    FOREACH given IN ARRAY removed LOOP
                        FOR look IN 1..2 LOOP
                            DELETE FROM %1$s WHERE ctid = %2$s;
                            EXIT WHEN FOUND;
                            IF NOT pg_neki.is_as_seen('%1$s')
                                OR current_setting('transaction_isolation') NOT LIKE 'read %%' AND NOT pg_neki.is_filled('%3$s') THEN
                                RAISE serialization_failure USING MESSAGE = 'could not serialize access due to a concurrent build of an index';
                            END IF;
                        END LOOP;
                    END LOOP;
                    INSERT INTO %1$s SELECT * FROM unnest(added);
                    RETURN NULL;
                END""".formatted(
                        entries,
                        placeOfGiven(),
                        index.id(),
                        parse("removed", "$1 -> 'removed'"),
                        parse("added", "$1 -> 'added'"),
                        hasUsersType() ? "" : addingOne());
        return KeySql.function(index.id() + "_change", byIndex(), body, null, anchor);
    }

    /** One new entry is by far the commonest change, and needs only one statement. */
    private String addingOne() {
        return """
                IF $1 -> 'removed' = '[]' AND jsonb_array_length($1 -> 'added') = 1 THEN
                    given := ($1 -> 'added' ->> 0)::%1$s;
                    INSERT INTO %1$s VALUES (given.*);
                    RETURN NULL;
                END IF;""".formatted(entries);
    }

    /** Forces index scans, because a cached plan may date from when the entry table was empty. */
    private static String byIndex() {
        return "(jsonb) RETURNS jsonb " + KeySql.SAFE_PATH + " SET enable_seqscan = off SET jit = off";
    }

    /** Returns the {@code ctid} of a stored entry that is the given one. */
    private String placeOfGiven() {
        // The line break is part of the script, by whose fingerprint a shard's helpers are known.
        String find = "(\n" + " ".repeat(16) + "SELECT ctid FROM " + entries
                + " stored WHERE %s LIMIT 1 FOR UPDATE SKIP LOCKED)";
        if (!index.isExclusion()) {
            return find.formatted(conflictsWithGiven() + " AND stored.owner = given.owner");
        }
        // The constraint's index finds an entry quickly, unless that does not conflict with itself, as an empty range
        // does not.
        String same = " AND record_image_eq(stored, given)";
        return "coalesce(%s, %s)"
                .formatted(
                        find.formatted(conflictsWithGiven() + same),
                        find.formatted("stored.hash = given.hash AND stored.owner = given.owner" + same));
    }

    private String conflictsWithGiven() {
        // An exclusion constraint's index has no hash, and a condition on it could make Postgres choose the other one.
        return (index.isExclusion() ? "true" : "stored.hash = given.hash")
                + each(" AND ", (name, part) -> equal(part, "stored." + name, "given." + name));
    }

    private String triggers() {
        boolean computed = index.predicateSql() != null
                || index.parts().stream().anyMatch(part -> part.key().column() == null);
        Function<String, String> entryOf = row -> "SELECT " + entry() + " FROM ("
                + index.watchedColumns().stream()
                        .map(name -> KeySql.column(row, name) + " AS " + Quoting.identifier(name))
                        .collect(joining(", ", "SELECT ", ""))
                + ") watched WHERE " + hasEntry();
        BiFunction<String, Integer, String> note = (row, weight) ->
                "INSERT INTO __neki.key_changes (id, kind, weight, key, hashed, shard_key) SELECT '%s', 'ENTRY', %d, * FROM (%s) entry;"
                        .formatted(
                                index.id(),
                                weight,
                                computed
                                        ? "SELECT * FROM pg_neki." + index.id() + "_entry(" + row + ")"
                                        : entryOf.apply(row));
        // An expression may change the search path, so what follows one relies on none.
        String body = """
                BEGIN
                    %s
                    IF TG_OP = 'TRUNCATE' THEN
                        INSERT INTO __neki.key_changes (id, kind, weight) VALUES ('%s', 'TRUNCATED', 1);
                    END IF;
                    IF TG_OP IN ('DELETE', 'UPDATE') THEN %s END IF;
                    IF TG_OP OPERATOR(pg_catalog.=) ANY ('{INSERT,UPDATE}') THEN %s END IF;
                    RETURN NULL;
                END""".formatted(KeySql.UNLESS_RAW, index.id(), note.apply("OLD", -1), note.apply("NEW", 1));
        // A plan for given values would compute the key before it has tested the predicate.
        String script = computed
                ? KeySql.function(
                        index.id() + "_entry",
                        "(__neki_row record) RETURNS TABLE (key text[], hashed bytea, shard_key bytea) SET plan_cache_mode = force_generic_plan",
                        "BEGIN RETURN QUERY " + entryOf.apply("__neki_row") + "; END",
                        index.table(),
                        anchor)
                : "";
        return script
                + KeySql.function(index.id() + "_note", "() RETURNS trigger " + KeySql.SAFE_PATH, body, null, anchor)
                + watch("rows", "INSERT OR DELETE", null)
                + watch("update", "UPDATE", KeySql.changed(index.watchedColumns()))
                + watch("truncate", "TRUNCATE", null);
    }

    private String watch(String name, String event, @Nullable String condition) {
        Index backing = index.backing();
        String table = KeySql.regclass(index.table());
        String timing = backing == null || !backing.deferrable() || event.equals("TRUNCATE")
                ? "NULL"
                : "pg_neki.constraint_of(" + table + ", " + Quoting.string(requireNonNull(backing.constraint())) + ")";
        return "SELECT pg_neki.watch(%s, '%s_%s', '%s', %s, '%2$s_note', 'A', %s, %s);\n"
                .formatted(
                        table,
                        index.id(),
                        name,
                        event,
                        condition == null ? "NULL" : Quoting.string(condition),
                        timing,
                        anchor);
    }
}
