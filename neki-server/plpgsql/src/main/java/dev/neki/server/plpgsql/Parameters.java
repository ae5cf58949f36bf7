package dev.neki.server.plpgsql;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.Routine;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The parameters of one call, as variables that hold its arguments. */
final class Parameters {
    private final Routine routine;
    private final Catalog catalog;
    private final List<Variable> variables = new ArrayList<>();

    /** Takes a value for each input. */
    Parameters(Routine routine, List<Value> arguments, Catalog catalog) {
        this.routine = routine;
        this.catalog = catalog;
        Iterator<Value> next = arguments.iterator();
        for (PgFunction.Parameter parameter : routine.parameters()) {
            SqlType type = typeOf(routine.parameterTypes().get(variables.size()));
            Variable variable =
                    new Variable(parameter.name().isEmpty() ? "$" + (variables.size() + 1) : parameter.name(), type);
            variable.set(parameter.mode().isInput() ? next.next().withType(type) : Value.nullOf(type));
            variables.add(variable);
        }
    }

    /** Gives the text of each input its type. */
    static List<Value> inputs(Routine routine, List<@Nullable String> arguments, Catalog catalog) {
        List<Value> values = new ArrayList<>();
        for (int index = 0; index < routine.parameters().size(); index++) {
            if (routine.parameters().get(index).mode().isInput()) {
                SqlType type = SqlType.of(routine.parameterTypes().get(index));
                String text = arguments.get(values.size());
                values.add(
                        type.isAnonymousRecord()
                                ? Value.record(
                                        routine.recordInputs().getOrDefault(values.size(), List.of()), text, catalog)
                                : Value.of(type, text));
            }
        }
        return values;
    }

    List<Variable> outputs() {
        return having(PgFunction.Mode::isOutput);
    }

    /** Returns the names that PL/pgSQL sees. It numbers all parameters, and {@code $0} has a polymorphic result's type. */
    Scope inPlpgsql() {
        Scope scope = scopeOf(variables);
        if (routine.resultType() != routine.function().result()) {
            scope.declare(new Variable("$0", typeOf(routine.resultType())));
        }
        return scope;
    }

    /** Returns the names that a SQL function sees, which are those of its inputs. */
    Scope inSql() {
        return scopeOf(having(PgFunction.Mode::isInput));
    }

    private Scope scopeOf(List<Variable> visible) {
        Scope scope = new Scope(null, routine.function().name());
        for (int index = 0; index < visible.size(); index++) {
            scope.alias("$" + (index + 1), scope.declare(visible.get(index)));
        }
        return scope;
    }

    private List<Variable> having(Predicate<PgFunction.Mode> mode) {
        return IntStream.range(0, variables.size())
                .filter(index -> mode.test(routine.parameters().get(index).mode()))
                .mapToObj(variables::get)
                .toList();
    }

    private SqlType typeOf(int oid) {
        return catalog.type(oid).isCollatable()
                ? SqlType.of(oid).collated(routine.collation(), catalog)
                : SqlType.of(oid);
    }
}
