package dev.neki.server.plpgsql;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.TriggerCall;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a trigger's function, with NEW, OLD and the variables TG_NAME and so on. */
record TriggerFunction(TriggerCall call, RoutineHost host) {
    private static final SqlType NAME = SqlType.of(Oid.NAME);

    /** Returns the row that the function has returned, if the trigger is one whose result counts. */
    @Nullable
    String run(PgFunction function, Program program) {
        Activation run = new Activation(
                host, program, new Routine(function, List.of(), 0, call.table().rowType(), List.of()));
        Scope scope = variables(function);
        scope.declare(run.found());
        return run.stack().with(run, () -> {
            new Steps(run, scope).run(program.source().body().block());
            run.location().during(null, run.results().hasReturnValue() ? "during function exit" : null);
            try {
                return result(run.results());
            } catch (RuntimeException failure) {
                throw run.locate(failure);
            }
        });
    }

    private Scope variables(PgFunction function) {
        Relation table = call.table();
        Trigger trigger = call.trigger();
        Scope scope = new Scope(null, function.name());
        SqlType row = SqlType.of(table.rowType());
        scope.declare(new Variable("new", SqlType.RECORD)).set(Value.of(row, call.newRow()));
        scope.declare(new Variable("old", SqlType.RECORD)).set(Value.of(row, call.oldRow()));
        declare(scope, "tg_name", NAME, trigger.name());
        declare(
                scope,
                "tg_when",
                SqlType.TEXT,
                trigger.timing() == Trigger.Timing.INSTEAD
                        ? "INSTEAD OF"
                        : trigger.timing().name());
        declare(scope, "tg_level", SqlType.TEXT, trigger.forEachRow() ? "ROW" : "STATEMENT");
        declare(scope, "tg_op", SqlType.TEXT, call.operation());
        declare(scope, "tg_relid", SqlType.of(Oid.OID), Integer.toUnsignedString(table.oid()));
        declare(scope, "tg_relname", NAME, table.name());
        declare(scope, "tg_table_name", NAME, table.name());
        declare(scope, "tg_table_schema", NAME, table.schema());
        declare(
                scope,
                "tg_nargs",
                SqlType.INTEGER,
                Integer.toString(call.trigger().arguments().size()));
        declare(
                scope,
                "tg_argv",
                SqlType.of(host.names().schema().catalog().type(Oid.TEXT).array()),
                arguments());
        return scope;
    }

    /** Returns TG_ARGV, which starts at 0, and is null where it would be empty. */
    private @Nullable String arguments() {
        ArrayLiteral array = ArrayLiteral.parse("{}", ',');
        for (int index = 0; index < call.trigger().arguments().size(); index++) {
            array = array.with(List.of(index), call.trigger().arguments().get(index));
        }
        return call.trigger().arguments().isEmpty() ? null : array.print();
    }

    private static void declare(Scope scope, String name, SqlType type, @Nullable String value) {
        scope.declare(new Variable(name, type)).set(Value.of(type, value));
    }

    private @Nullable String result(Results results) {
        Value returned = results.returned();
        if (returned == null) {
            throw Errors.of("2F005", "control reached end of trigger procedure without RETURN");
        }
        if (returned.isNull() || !call.trigger().forEachRow()) {
            return null;
        }
        Catalog catalog = host.names().schema().catalog();
        SqlType row = SqlType.of(call.table().rowType());
        if (!returned.type().isRow(catalog)) {
            throw Errors.of("42804", "cannot return non-composite value from function returning composite type");
        }
        if (returned.type().oid() != row.oid()) {
            results.requireShape(
                    returned,
                    row.columns(catalog).stream()
                            .map(column -> SqlType.of(column, catalog))
                            .toList(),
                    "returned row structure does not match the structure of the triggering table",
                    host);
        }
        return call.trigger().precedesRow() ? returned.text() : null;
    }
}
