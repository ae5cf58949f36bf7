package dev.neki.server.engine.constraint;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.transaction.PrivilegedSetting;
import dev.neki.server.engine.constraint.CrossShardKey.Side;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes the SQL that defines one foreign key's helper functions and capture triggers. The functions that read or
 * change rows take a JSON array of keys, each an array of texts, and return the 1-based positions of the keys that they
 * found.
 */
final class ForeignKeyScript {
    private static final String KEYS = "pg_catalog.jsonb_array_elements($1) WITH ORDINALITY AS given (key, position)";
    private static final String OF_KEYS = "(jsonb) RETURNS jsonb";

    private final CrossShardKey key;
    private final ForeignKey definition;
    private final Catalog catalog;
    private final KeySql sql;
    private final String constraint;
    private final String anchor;

    ForeignKeyScript(CrossShardKey key, Catalog catalog) {
        this.key = key;
        this.definition = key.definition();
        this.catalog = catalog;
        this.sql = new KeySql(catalog);
        this.constraint = constraint(key.referrer().table(), key.name());
        this.anchor = "'pg_constraint', " + constraint;
    }

    /** Returns the SQL for a constraint's OID on the shard that runs it. */
    static String constraint(Relation table, String name) {
        return "pg_neki.constraint_of(" + KeySql.regclass(table) + ", " + Quoting.string(name) + ")";
    }

    /** Returns the suffix of a function that takes the keys of one side. */
    static String from(CrossShardKey key, Side source) {
        return source.equals(key.referrer()) ? "_r" : "_p";
    }

    /** Returns the word that has the shards postpone a key, on the referring side or on both. */
    static String word(String id, boolean referenced) {
        return "key_" + id + (referenced ? "_referenced" : "");
    }

    String write() {
        return "LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE;\n".formatted(tables()) + functions() + triggers();
    }

    /** Returns the call that lets the router postpone a key which the shards check themselves. It does nothing a second time. */
    String writePostponing() {
        String script = functions() + postponing(key.referrer(), false) + postponing(key.referenced(), true);
        return "SELECT pg_neki.make_postponable('%s', %s, %s, %s)"
                .formatted(key.id(), constraint, Quoting.string(tables()), Quoting.string(script));
    }

    private String tables() {
        return KeySql.rowsOf(key.referrer().table()) + ", "
                + KeySql.rowsOf(key.referenced().table());
    }

    private String functions() {
        StringBuilder script = new StringBuilder();
        for (Side source : List.of(key.referrer(), key.referenced())) {
            script.append(finder("_lock_referenced" + from(key, source), key.referenced(), source, "FOR KEY SHARE"))
                    .append(finder("_lock_referrers" + from(key, source), key.referrer(), source, "FOR KEY SHARE"));
        }
        return script.append(finder("_find_referenced_r", key.referenced(), key.referrer(), "OFFSET 0"))
                .append(finder("_find_recent", key.referrer(), key.referenced(), "AND age(found.xmin) <= 0"))
                .append(readers())
                .append(action("_deleted", definition.onDelete(), true))
                .append(action("_updated", definition.onUpdate(), false))
                .toString();
    }

    /**
     * Writes the condition of one side's own triggers. It takes the operation, the old key and the new one. An update of a row
     * cancels its deferred check, so a deferrable key is noted even if it stays the same.
     */
    private String postponing(Side side, boolean referenced) {
        int width = side.columns().size();
        String name = key.id() + (referenced ? "_postpone_referenced" : "_postpone_referrer");
        String types = side.columns().stream()
                .map(column -> ", " + sql.type(column.type()))
                .collect(joining());
        IntFunction<String> aliases = first -> IntStream.range(0, width)
                .mapToObj(part -> Quoting.identifier(side.names().get(part)) + " ALIAS FOR $" + (first + part) + "; ")
                .collect(joining());
        String changed = "($1 <> 'UPDATE' OR " + KeySql.changed(side.names()) + ")";
        String noting = referenced
                ? "IF %s AND num_nulls(%s) = 0 THEN %s END IF;".formatted(changed, columns(side, "OLD"), removed("$1"))
                : "IF %s AND %s THEN %s END IF;"
                        .formatted(
                                definition.deferrable() ? "true" : changed,
                                refers("NEW"),
                                note("'REFERRED'", noted(side, "NEW"), "NULL"));
        String body = """
                <<old>> DECLARE %sBEGIN <<new>> DECLARE %sBEGIN
                IF strpos(current_setting('%s'), ',%s') = 0 OR pg_trigger_depth() > 0 THEN RETURN true; END IF;
                %s RETURN false; END; END""".formatted(
                aliases.apply(2), aliases.apply(2 + width), PrivilegedSetting.NAME, word(key.id(), referenced), noting);
        return KeySql.function(
                        name, "(text" + types + types + ") RETURNS boolean " + KeySql.SAFE_PATH, body, null, anchor)
                + "GRANT EXECUTE ON FUNCTION pg_neki." + name + " TO PUBLIC;\n";
    }

    private String note(String kind, String values, String newKey) {
        return "INSERT INTO __neki.key_changes (id, kind, weight, key, hashed, new_key) VALUES ('%s', %s, 1, %s, %s);"
                .formatted(key.id(), kind, values, newKey);
    }

    private String removed(String operation) {
        Side referenced = key.referenced();
        return note(
                operation + " || 'D'",
                noted(referenced, "OLD"),
                "CASE WHEN " + operation + " = 'UPDATE' THEN " + texts(referenced, "NEW") + " END");
    }

    /** Returns the condition that a row of one side, called {@code found}, has a key that comes from either side. */
    private String matches(Side searched, Side source, IntFunction<String> text) {
        return IntStream.range(0, searched.columns().size())
                .mapToObj(part -> {
                    PgOperator operator =
                            catalog.operator(definition.equalities().get(part));
                    boolean oneType = operator.left() == operator.right()
                            && catalog.type(operator.left()).kind() != PgType.Kind.PSEUDO;
                    Attribute column = searched.columns().get(part);
                    String type = "::" + sql.type(oneType ? operator.left() : column.type());
                    return KeySql.column("found", column.name()) + type + " " + sql.operator(operator.oid()) + " "
                            + value(source, part, text) + (oneType ? type : "");
                })
                .collect(joining(" AND "));
    }

    /** Returns the assignments of an action that updates the referring rows. */
    private String assignments(ForeignKey.Action action, boolean onDelete, IntFunction<String> newText) {
        List<String> columns = assigned(definition, onDelete);
        return IntStream.range(0, columns.size())
                .mapToObj(part -> Quoting.identifier(columns.get(part)) + " = "
                        + switch (action) {
                            case CASCADE -> value(key.referenced(), part, newText);
                            case SET_DEFAULT -> "DEFAULT";
                            case SET_NULL, NO_ACTION, RESTRICT -> "NULL";
                        })
                .collect(joining(", "));
    }

    static List<String> assigned(ForeignKey key, boolean onDelete) {
        return onDelete && !key.deleteSetColumns().isEmpty() ? key.deleteSetColumns() : key.columns();
    }

    private String value(Side source, int part, IntFunction<String> text) {
        return sql.fromText(text.apply(part), source.columns().get(part).type());
    }

    private static String element(String array, int part) {
        return array + " OPERATOR(pg_catalog.->>) " + part;
    }

    /** One key is by far the commonest case, and has a query of its own that is cheaper to start. */
    private String finder(String name, Side searched, Side source, String ending) {
        Function<String, String> exists = key -> "EXISTS (SELECT FROM %s found WHERE %s %s)"
                .formatted(
                        KeySql.rowsOf(searched.table()), matches(searched, source, part -> element(key, part)), ending);
        String body = """
                BEGIN
                    IF jsonb_array_length($1) = 1 THEN
                        RETURN CASE WHEN %s THEN '[1]'::jsonb END;
                    END IF;
                    RETURN (SELECT jsonb_agg(given.position) FROM %s WHERE %s);
                END""".formatted(exists.apply("($1 OPERATOR(pg_catalog.->) 0)"), KEYS, exists.apply("given.key"));
        return reader(name, body, searched);
    }

    private String reader(String name, String body, Side searched) {
        return KeySql.function(
                key.id() + name,
                OF_KEYS + " " + KeySql.SAFE_PATH + " SET row_security = off SET jit = off",
                body,
                searched.table(),
                anchor);
    }

    private String readers() {
        Side referrer = key.referrer();
        String rows = KeySql.rowsOf(referrer.table());
        String scan = "BEGIN RETURN QUERY SELECT DISTINCT %s, NULL::bytea FROM %s found WHERE %s; END"
                .formatted(noted(referrer, "found"), rows, refers("found"));
        String mixed =
                "BEGIN RETURN to_jsonb(EXISTS (SELECT FROM %s found WHERE num_nulls(%s) > 0 AND num_nonnulls(%2$s) > 0)); END"
                        .formatted(rows, columns(referrer, "found"));
        // Finds the first key that is referenced by a row written by a given or a later transaction, and whether that
        // row has been neither locked nor deleted since.
        String recent = """
                BEGIN RETURN (
                    SELECT jsonb_build_array(given.position, found.xmax = 0)
                    FROM jsonb_array_elements($1 -> 'keys') WITH ORDINALITY AS given (key, position),
                        LATERAL (SELECT xmax FROM %s found WHERE %s
                                 AND age(xmin) BETWEEN 0 AND age(($1 ->> 'since')::xid8::xid) LIMIT 1) found
                    LIMIT 1);
                END""".formatted(rows, matches(referrer, key.referenced(), part -> element("given.key", part)));
        return KeySql.function(key.id() + "_scan", KeySql.SCAN, scan, referrer.table(), anchor)
                + (definition.matchFull() ? reader("_mixed", mixed, referrer) : "")
                + reader("_recent", recent, referrer);
    }

    /** A cascade of updates is one statement, since a row's new key may be another's old one. */
    private String action(String name, ForeignKey.Action action, boolean onDelete) {
        if (!action.changesRows()) {
            return "";
        }
        String rows = KeySql.rowsOf(key.referrer().table()) + " found";
        int width = definition.columns().size();
        boolean cascades = action == ForeignKey.Action.CASCADE;
        String set = assignments(action, onDelete, part -> element("__neki_key", width + part));
        String where = matches(key.referrer(), key.referenced(), part -> element("__neki_key", part));
        String one = (cascades && onDelete ? "DELETE FROM " + rows : "UPDATE " + rows + " SET " + set) + " WHERE "
                + where + ";";
        String all = "UPDATE %s SET %s FROM pg_catalog.jsonb_array_elements($1) AS given (__neki_key) WHERE %s;"
                .formatted(rows, set, where);
        String body = """
                DECLARE
                    __neki_key pg_catalog.jsonb;
                BEGIN
                    IF %s THEN
                        %s
                    ELSE
                        FOR __neki_key IN SELECT pg_catalog.jsonb_array_elements($1) LOOP %s END LOOP;
                    END IF;
                    RETURN NULL;
                END""".formatted(
                        cascades && !onDelete ? "pg_catalog.jsonb_array_length($1) OPERATOR(pg_catalog.>) 1" : "false",
                        all,
                        one);
        return KeySql.function(key.id() + name, OF_KEYS, body, key.referrer().table(), anchor);
    }

    /**
     * A referencing row that moves locks its referenced row. Otherwise a concurrent deletion of that row could search
     * the new shard before the move and the old shard after it, and miss the reference.
     */
    private String triggers() {
        Side referrer = key.referrer();
        Side referenced = key.referenced();
        List<String> watched = Stream.concat(
                        referrer.names().stream(),
                        referrer.placement().key().stream()
                                .map(part -> part.column().name()))
                .distinct()
                .toList();
        String referred = note(
                "CASE WHEN TG_OP = 'INSERT' OR %s OR NOT (%s) THEN 'REFERRED' ELSE 'MOVED' END"
                        .formatted(KeySql.changed(referrer.names()), KeySql.changed(watched)),
                noted(referrer, "NEW"),
                "NULL");
        return trigger("_referrer", refers("NEW"), unlessRechecked(watched) + referred)
                + trigger(
                        "_referenced",
                        "num_nulls(" + columns(referenced, "OLD") + ") = 0",
                        unlessRekeyed() + removed("TG_OP"))
                + "SELECT pg_neki.watch_foreign_key('%s', %s, %s, %s);\n"
                        .formatted(
                                key.id(),
                                constraint,
                                Quoting.string("(%s OR pg_catalog.age(OLD.xmin) <= 0) AND %s"
                                        .formatted(KeySql.changed(watched), refers("NEW"))),
                                Quoting.string(KeySql.changed(referenced.names())));
    }

    /**
     * Postgres checks an unchanged key again if the transaction has itself written the row's last version, which only a key that is
     * NOT VALID can fail. A visible version whose writer is still in progress is the transaction's own.
     */
    private String unlessRechecked(List<String> watched) {
        return """
            IF TG_OP = 'UPDATE' AND NOT (%s) THEN
                IF (SELECT convalidated FROM pg_constraint WHERE oid = %s) THEN RETURN NULL; END IF;
                DECLARE own bigint := pg_current_xact_id()::text;
                BEGIN
                    IF pg_xact_status((own + ((OLD.xmin::text::bigint - own) & 4294967295))::text::xid8) <> 'in progress' THEN RETURN NULL; END IF;
                EXCEPTION WHEN invalid_parameter_value THEN RETURN NULL;
                END;
            END IF;
            """.formatted(KeySql.changed(watched), constraint);
    }

    /**
     * FOR KEY SHARE does not keep out an update of the shard key, which no unique index has. So no check could see a
     * reference that another transaction is adding.
     */
    private String unlessRekeyed() {
        if (key.addedColumns() == 0) {
            return "";
        }
        List<String> names = key.referenced().names();
        return """
                IF TG_OP = 'UPDATE' AND %s THEN
                    RAISE feature_not_supported
                        USING MESSAGE = 'the shard key of a table cannot change while a co-located foreign key refers to it',
                        HINT = 'Delete the row and insert it again, or take the key out of colocated_foreign_keys.';
                END IF;
                """.formatted(KeySql.changed(names.subList(names.size() - key.addedColumns(), names.size())));
    }

    private String trigger(String name, String condition, String statement) {
        String body =
                "BEGIN " + KeySql.UNLESS_RAW + " IF " + condition + " THEN " + statement + " END IF; RETURN NULL; END";
        return KeySql.function(key.id() + name, "() RETURNS trigger " + KeySql.SAFE_PATH, body, null, anchor);
    }

    /** Returns whether a referring row has a key to check. */
    private String refers(String row) {
        return (definition.matchFull() ? "num_nonnulls(%s) > 0" : "num_nulls(%s) = 0")
                .formatted(columns(key.referrer(), row));
    }

    private static String columns(Side side, String row) {
        return side.names().stream().map(name -> KeySql.column(row, name)).collect(joining(", "));
    }

    private String texts(Side side, String row) {
        return KeySql.array(side.columns().stream()
                .map(column -> sql.text(KeySql.column(row, column.name()), column.type())));
    }

    /** Returns a row's key as text, and as the router hashes it. */
    private String noted(Side side, String row) {
        return texts(side, row) + ", "
                + KeySql.binary(IntStream.range(0, side.columns().size()).mapToObj(part -> {
                    Attribute column = side.columns().get(part);
                    return side.types().get(part).isPresent()
                            ? sql.hashable(KeySql.column(row, column.name()), column.type())
                            : "NULL::integer";
                }));
    }
}
