package dev.neki.server.engine.constraint;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCollation;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TextCasts;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.topology.KeyType;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the pieces of SQL that the helpers of all keys are made of. They mean the same under any search path. */
record KeySql(Catalog catalog) {
    static final String SAFE_PATH = "SET search_path = pg_catalog, pg_temp";

    /**
     * Skips a capture trigger while the router moves rows, which changes no key, or has sent the keys by itself. Only a
     * superuser can set the first setting.
     */
    static final String UNLESS_RAW = """
            IF current_setting('session_replication_role') = 'replica' AND pg_neki.is_moving_rows() THEN
                RETURN NULL;
            END IF;
            """ + InsertedKeys.UNLESS_SENT;

    static final String SCAN = "() RETURNS TABLE (key text[], hashed bytea, shard_key bytea) STABLE " + SAFE_PATH
            + " SET row_security = off";

    private static final Pattern DEPENDS_ON_SYNTAX = Pattern.compile("\\\\|[{,]NULL[,}]");

    private static final Set<KeyType> NEED_SETTINGS = EnumSet.of(
            KeyType.FLOAT4, KeyType.FLOAT8, KeyType.DATE, KeyType.TIMESTAMP, KeyType.TIMESTAMPTZ, KeyType.INTERVAL);

    static String table(Relation table) {
        return TypeNames.qualified(table.schema(), table.name());
    }

    /** Names the rows that a constraint covers: those of partitions, and not those of inheriting tables. */
    static String rowsOf(Relation table) {
        return (table.kind() == Relation.Kind.PARTITIONED_TABLE ? "" : "ONLY ") + table(table);
    }

    static String regclass(Relation table) {
        return Quoting.string(table(table)) + "::regclass";
    }

    static String column(String row, String name) {
        return row + "." + Quoting.identifier(name);
    }

    /** Returns whether an update has changed any of the columns in any way. */
    static String changed(List<String> columns) {
        return Stream.of("OLD", "NEW")
                .map(row -> columns.stream().map(name -> column(row, name)).collect(joining(", ", "ROW(", ")")))
                .collect(joining(", ", "record_image_ne(", ")"));
    }

    /**
     * Defines a function of {@code pg_neki}.
     *
     * @param owner the table as whose owner it runs; null for a superuser, where it runs none of a user's code
     * @param anchor the catalog and OID of the object that it is dropped with
     */
    static String function(String name, String signature, String body, @Nullable Relation owner, String anchor) {
        return """
                CREATE OR REPLACE FUNCTION pg_neki.%s%s LANGUAGE plpgsql SECURITY DEFINER AS %s;
                SELECT pg_neki.adopt('%1$s', %s, %s); -- %x
                """.formatted(
                name,
                signature + settingsFor(body),
                Quoting.string("#variable_conflict use_column\n" + (owner == null ? body : unlessAltered(body))),
                owner == null ? "NULL" : regclass(owner),
                anchor,
                owner == null ? 0 : owner.owner().hashCode());
    }

    /**
     * Returns the SET clauses that keep a client's settings from changing a key. They decide how the literals of an index's
     * expressions are read, and which bytes of a text are hashed.
     */
    private static String settingsFor(String body) {
        return (DEPENDS_ON_SYNTAX.matcher(body).find()
                        ? " SET standard_conforming_strings = on SET array_nulls = on"
                        : "")
                + (body.contains("record_send(") ? " SET client_encoding = 'UTF8'" : "");
    }

    /**
     * A function's owner who can name it, as members of {@code pg_read_all_data} can, may make it SECURITY INVOKER. Its
     * caller is a superuser, so it checks that it has not kept those rights. {@code pg_neki.adopt} writes the owner's OID
     * in the place of {@code 'owner'}, since a name can come to mean something else.
     */
    private static String unlessAltered(String body) {
        return """
                BEGIN
                    IF pg_catalog.has_schema_privilege('pg_neki', 'CREATE') THEN
                        IF NOT pg_catalog.has_schema_privilege('owner'::pg_catalog.oid, 'pg_neki', 'CREATE') THEN
                            RAISE insufficient_privilege USING MESSAGE = 'a helper of the router has been altered';
                        END IF;
                    END IF;
                    %s;
                END""".formatted(body);
    }

    String type(int oid) {
        PgType type = catalog.baseType(oid);
        return TypeNames.qualified(type.schema(), type.name());
    }

    /** Returns a text as a value, by the type's input function and not by a cast that the type's owner has written. */
    String fromText(String text, int oid) {
        return new TextCasts(catalog).hasOwnFromText(oid)
                ? TextCasts.parse(text, type(oid))
                : "(" + text + ")::" + type(oid);
    }

    String collate(int collation) {
        return collation == 0 ? "" : " COLLATE " + new TypeNames(catalog).collation(collation);
    }

    String operator(int oid) {
        PgOperator operator = catalog.operator(oid);
        return "OPERATOR(" + Quoting.identifier(operator.schema()) + "." + operator.name() + ")";
    }

    /** Returns a value as text, by its type's output function and not by a cast, which a user may have written. */
    String text(String value, int type) {
        boolean plain = KeyType.ofOid(catalog.baseType(type).oid())
                .filter(known -> !NEED_SETTINGS.contains(known))
                .isPresent();
        return (plain
                        ? "CASE WHEN " + value + " IS NOT NULL THEN pg_catalog.format('%s', " + value + ") END"
                        : "__neki.exact_text(" + value + ")")
                + collate(PgCollation.DEFAULT);
    }

    static String array(Stream<String> texts) {
        return texts.collect(joining(", ", "ARRAY[", "]::pg_catalog.text[]"));
    }

    /** Returns a value in the form that the router hashes, which for an enum is its label. */
    String hashable(String value, int type) {
        return catalog.baseType(type).kind() == PgType.Kind.ENUM ? text(value, type) : value;
    }

    static String binary(Stream<String> values) {
        return values.collect(joining(", ", "pg_catalog.record_send(ROW(", "))"));
    }
}
