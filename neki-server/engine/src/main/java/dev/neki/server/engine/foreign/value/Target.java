package dev.neki.server.engine.foreign.value;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.TypeNames;
import org.jspecify.annotations.Nullable;

/**
 * A declared column that a connector's values must fit.
 *
 * @param field its place in the rows
 * @param type with {@code modifier}, the type beneath any domain
 * @param typeName the same for SQL and for messages
 * @param bareTypeName that type without its modifier, for SQL
 */
public record Target(
        int field, String name, int type, int modifier, String typeName, String bareTypeName, boolean notNull) {
    public static Target of(int field, Attribute column, String typeName, Catalog catalog) {
        PgType base = catalog.baseType(column.type());
        return new Target(
                field,
                column.name(),
                base.oid(),
                catalog.baseTypmod(column),
                typeName,
                TypeNames.qualified(base.schema(), base.name()),
                column.notNull());
    }

    /** Whether its values arrive as text, for a shard to read. */
    public boolean isReadByPostgres() {
        return !Fitting.TYPES.contains(type);
    }

    /** Returns the error for a value that does not fit. */
    PostgresException misfit(String table, String sqlState, String reason, @Nullable String hint) {
        return Diagnostic.error(
                        sqlState,
                        "column \"%s\" of foreign table \"%s\" has type %s: %s"
                                .formatted(name, table, typeName, reason))
                .withHint(hint == null ? "Declare a type that holds the source's values; text holds any." : hint)
                .with(Diagnostic.Field.TABLE, table)
                .with(Diagnostic.Field.COLUMN, name)
                .toException();
    }
}
