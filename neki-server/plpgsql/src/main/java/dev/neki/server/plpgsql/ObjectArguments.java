package dev.neki.server.plpgsql;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Carries arguments of {@code regclass} and its kin into a routine that may have another search path than its caller. The
 * interpreter keeps such a value as a name, so it crosses as an OID.
 */
final class ObjectArguments {
    private ObjectArguments() {}

    /** Reads the names with the caller's search path, and returns what gives the arguments once the routine's is in force. */
    static Supplier<List<@Nullable String>> carry(Routine routine, List<@Nullable String> arguments, RoutineHost host) {
        if (!routine.function().securityDefiner() && routine.function().config().isEmpty()) {
            return () -> arguments;
        }
        Catalog catalog = host.names().schema().catalog();
        List<SqlType> types = IntStream.range(0, routine.parameters().size())
                .filter(index -> routine.parameters().get(index).mode().isInput())
                .mapToObj(index -> SqlType.of(routine.parameterTypes().get(index)))
                .toList();
        List<Value> carried = new ArrayList<>();
        for (SqlType type : types) {
            Value value = Value.of(type, arguments.get(carried.size()));
            boolean isName = catalog.type(type.oid()).isBuiltIn()
                    && catalog.type(type.oid()).name().startsWith("reg");
            carried.add(isName && !value.isNull() ? new Casts(host).to(SqlType.of(Oid.OID), value) : value);
        }
        return () -> {
            List<@Nullable String> texts = new ArrayList<>();
            for (Value value : carried) {
                SqlType type = types.get(texts.size());
                texts.add(
                        value.type().equals(type)
                                ? value.text()
                                : new Casts(host).to(type, value).text());
            }
            return texts;
        };
    }
}
