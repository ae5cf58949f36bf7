package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.engine.routine.RoutineCall;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.List;
import java.util.stream.IntStream;

/** Finds the routine that a call means, once Postgres has described the call and so has found that there is one. */
final class Overloads {
    private Overloads() {}

    /** Chooses the only routine that takes so many arguments, or else the one with exactly their types. */
    static RoutineCall.Candidate choose(RoutineCall call, List<Integer> parameterTypes, RoutineHost host) {
        List<RoutineCall.Candidate> candidates = call.candidates(host.names());
        if (candidates.size() == 1) {
            return candidates.getFirst();
        }
        List<Expression> arguments =
                call.call().arguments().stream().map(Overloads::unnamed).toList();
        Select probe = Select.of(
                arguments.stream().map(each -> new SelectItem(each, null)).toList(), List.of(), null);
        List<ColumnDescription> columns = requireNonNull(host.describe(probe, probe.toSql(), parameterTypes));
        Catalog catalog = host.names().schema().catalog();
        // A description shows no domains, so it cannot tell an exact match where a parameter is of one.
        boolean hasDomains = candidates.stream()
                .flatMap(each -> each.parameters().stream())
                .anyMatch(parameter -> catalog.type(parameter.type()).kind() == PgType.Kind.DOMAIN);
        List<RoutineCall.Candidate> exact = candidates.stream()
                .filter(each -> !each.spread()
                        && IntStream.range(0, arguments.size()).allMatch(index -> {
                            int wanted = each.parameters()
                                    .get(each.places().get(index))
                                    .type();
                            return wanted == columns.get(index).typeOid();
                        }))
                .toList();
        if (exact.size() != 1 || hasDomains) {
            throw PostgresException.unsupported(
                    "the router cannot tell which routine " + call.call().name() + " this call means",
                    "Cast each argument to its parameter's type.");
        }
        return exact.getFirst();
    }

    static Expression unnamed(Expression argument) {
        return argument instanceof NamedArgument named ? named.value() : argument;
    }
}
