package dev.neki.server.plpgsql;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Carries values of {@code regclass} and its kin into and out of a routine that may have another search path than its caller. The
 * interpreter keeps such a value as a name, so it crosses as an OID.
 */
final class ObjectNames {
    private ObjectNames() {}

    /** Reads the names with the present search path, and returns what gives the values once the other is in force. */
    static Supplier<List<Value>> carry(PgFunction routine, List<Value> values, RoutineHost host) {
        if (!routine.securityDefiner() && routine.config().isEmpty()) {
            return () -> values;
        }
        Casts casts = new Casts(host);
        Catalog catalog = host.names().schema().catalog();
        List<Value> numbers = values.stream()
                .map(value -> casts.to(numbered(value.type(), catalog), value))
                .toList();
        return () -> IntStream.range(0, values.size())
                .mapToObj(index -> casts.to(values.get(index).type(), numbers.get(index)))
                .toList();
    }

    /** Returns {@code oid} or its array for a type that names objects, and any other type as it is. */
    private static SqlType numbered(SqlType type, Catalog catalog) {
        PgType whole = catalog.type(type.oid());
        PgType element = whole.isArray() ? catalog.type(whole.element()) : whole;
        return element.isBuiltIn() && element.name().startsWith("reg")
                ? SqlType.of(whole.isArray() ? catalog.type(Oid.OID).array() : Oid.OID)
                : type;
    }
}
