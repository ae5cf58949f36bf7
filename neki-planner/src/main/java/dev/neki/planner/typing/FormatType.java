package dev.neki.planner.typing;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import java.util.List;

/** Spells a type as {@code format_type(oid, NULL)} does: by its SQL name, and with its schema if the search path does not find it. */
public record FormatType(Catalog catalog, List<String> searchPath) {
    public String of(int oid) {
        PgType type = catalog.type(oid);
        if (type.isArray() && catalog.type(type.element()).array() == oid) {
            return of(type.element()) + "[]";
        }
        return switch (oid) {
            case Oid.BOOL -> "boolean";
            case Oid.INT2 -> "smallint";
            case Oid.INT4 -> "integer";
            case Oid.INT8 -> "bigint";
            case Oid.FLOAT4 -> "real";
            case Oid.FLOAT8 -> "double precision";
            case Oid.BPCHAR -> "character";
            case Oid.VARCHAR -> "character varying";
            case Oid.VARBIT -> "bit varying";
            case Oid.TIME -> "time without time zone";
            case Oid.TIMETZ -> "time with time zone";
            case Oid.TIMESTAMP -> "timestamp without time zone";
            case Oid.TIMESTAMPTZ -> "timestamp with time zone";
            case Oid.BIT, Oid.NUMERIC, Oid.INTERVAL, Oid.JSON -> type.name();
            default ->
                catalog.type(searchPath, type.name())
                                .filter(found -> found.oid() == oid)
                                .isPresent()
                        ? Quoting.shown(type.name())
                        : Quoting.shown(type.schema()) + "." + Quoting.shown(type.name());
        };
    }
}
