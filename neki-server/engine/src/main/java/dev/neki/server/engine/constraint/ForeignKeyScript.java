package dev.neki.server.engine.constraint;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.constraint.CrossShardKey.Side;
import java.util.List;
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

    String write() {
        StringBuilder script = new StringBuilder("LOCK TABLE %s, %s IN SHARE ROW EXCLUSIVE MODE;\n"
                .formatted(
                        KeySql.rowsOf(key.referrer().table()),
                        KeySql.rowsOf(key.referenced().table())));
        for (Side source : List.of(key.referrer(), key.referenced())) {
            script.append(finder("_lock_referenced" + from(key, source), key.referenced(), source, "FOR KEY SHARE"))
                    .append(finder("_lock_referrers" + from(key, source), key.referrer(), source, "FOR KEY SHARE"));
        }
        return script.append(finder("_find_referenced_r", key.referenced(), key.referrer(), "OFFSET 0"))
                .append(readers())
                .append(action("_deleted", definition.onDelete(), true))
                .append(action("_updated", definition.onUpdate(), false))
                .append(triggers())
                .toString();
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

    private String finder(String name, Side searched, Side source, String ending) {
        String body =
                "BEGIN RETURN (SELECT jsonb_agg(given.position) FROM %s WHERE EXISTS (SELECT FROM %s found WHERE %s %s)); END"
                        .formatted(
                                KEYS,
                                KeySql.rowsOf(searched.table()),
                                matches(searched, source, part -> element("given.key", part)),
                                ending);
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
        String note = "INSERT INTO __neki.key_changes (id, kind, weight, key, hashed, new_key) VALUES ('" + key.id()
                + "', %s, 1, %s, %s);";
        String referred = note.formatted(
                "CASE WHEN TG_OP = 'INSERT' OR " + KeySql.changed(referrer.names())
                        + " THEN 'REFERRED' ELSE 'MOVED' END",
                noted(referrer, "NEW"),
                "NULL");
        String removed = note.formatted(
                "TG_OP || 'D'",
                noted(referenced, "OLD"),
                "CASE WHEN TG_OP = 'UPDATE' THEN " + texts(referenced, "NEW") + " END");
        List<String> watched = Stream.concat(
                        referrer.names().stream(),
                        referrer.placement().key().stream()
                                .map(part -> part.column().name()))
                .distinct()
                .toList();
        return trigger("_referrer", refers("NEW"), referred)
                + trigger("_referenced", "num_nulls(" + columns(referenced, "OLD") + ") = 0", removed)
                + "SELECT pg_neki.watch_foreign_key('%s', %s, %s, %s);\n"
                        .formatted(
                                key.id(),
                                constraint,
                                Quoting.string(KeySql.changed(watched) + " AND " + refers("NEW")),
                                Quoting.string(KeySql.changed(referenced.names())));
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
