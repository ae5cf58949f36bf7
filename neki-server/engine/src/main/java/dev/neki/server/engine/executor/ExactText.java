package dev.neki.server.engine.executor;

import dev.neki.eval.type.Oid;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.engine.settings.SettingValues;
import java.util.List;

/** Interpreted code keeps its values as text. This refuses those whose text may not read back as the same value. */
record ExactText(SettingValues settings, Catalog catalog) {
    void require(List<ColumnDescription> columns) {
        if (!(hasExactDates() && hasExactFloats())
                && !columns.stream().allMatch(column -> holdsFor(column.typeOid()))) {
            throw PostgresException.unsupported(
                    "code that the router runs needs DateStyle ISO for times, and extra_float_digits above 0 for floats",
                    "Reset those settings before it runs.");
        }
    }

    private boolean holdsFor(int oid) {
        PgType type = catalog.baseType(oid);
        if (type.isArray()) {
            return holdsFor(type.element());
        }
        return switch (type.kind()) {
            case COMPOSITE ->
                catalog.relation(type.relation()).columns().stream().allMatch(column -> holdsFor(column.type()));
            case RANGE -> holdsFor(type.subtype());
            case MULTIRANGE -> holdsFor(type.range());
            case ENUM -> true;
            case PSEUDO -> type.name().equals("void");
            case BASE, DOMAIN -> {
                boolean hasFloats = type.oid() == Oid.FLOAT4 || type.oid() == Oid.FLOAT8 || type.category() == 'G';
                yield type.isBuiltIn()
                        && (type.category() != 'D' || hasExactDates())
                        && (!hasFloats || hasExactFloats());
            }
        };
    }

    /** The other styles name a time zone by an abbreviation, which may stand for another offset. */
    private boolean hasExactDates() {
        return settings.get("datestyle").startsWith("ISO");
    }

    private boolean hasExactFloats() {
        return Integer.parseInt(settings.get("extra_float_digits")) > 0;
    }
}
