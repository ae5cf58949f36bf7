package dev.neki.server.engine.plancache;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Turns the protocol's FunctionCall, which drivers use for large objects, into a statement. */
public final class FastPathCalls {
    private FastPathCalls() {}

    /** Prepares a SELECT of the function, with a parameter for each argument. It blocks. */
    public static Prepared prepare(Preparer preparer, Catalog catalog, int oid, int arguments) {
        PgFunction function = find(catalog, oid);
        if (function.kind() != PgFunction.Kind.FUNCTION || function.returnsSet()) {
            throw new PostgresException(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "cannot call function \"" + function.name() + "\" via fastpath interface");
        }
        if (arguments != function.argumentTypes().size()) {
            throw new PostgresException(
                    SqlState.PROTOCOL_VIOLATION,
                    "function call message contains %d arguments but function requires %d"
                            .formatted(arguments, function.argumentTypes().size()));
        }
        String parameters = IntStream.rangeClosed(1, arguments)
                .mapToObj(number -> (number == arguments && function.variadic() != 0 ? "VARIADIC $" : "$") + number)
                .collect(Collectors.joining(", "));
        String sql = "SELECT %s.%s(%s)"
                .formatted(Quoting.identifier(function.schema()), Quoting.identifier(function.name()), parameters);
        return preparer.prepare(sql, function.argumentTypes());
    }

    private static PgFunction find(Catalog catalog, int oid) {
        try {
            return catalog.function(oid);
        } catch (IllegalArgumentException unknown) {
            throw new PostgresException(
                    "42883", "function with OID " + Integer.toUnsignedString(oid) + " does not exist");
        }
    }
}
