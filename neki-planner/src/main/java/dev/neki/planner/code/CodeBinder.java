package dev.neki.planner.code;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.RoutineBody;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.plpgsql.Body;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TriggerPrologue;
import dev.neki.planner.plan.Routine;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Binds each kind of stored code. Code that does not parse throws {@link dev.neki.parser.SqlSyntaxException}. */
public record CodeBinder(Binder binder) {
    /** The OID of the type {@code refcursor}. */
    public static final int REFCURSOR = 1790;

    private static final int VOID = 2278;
    private static final int TRIGGER = 2279;

    private static final Map<String, Integer> TRIGGER_VARIABLES = new TreeMap<>(Map.of(
            "tg_name",
            Oid.NAME,
            "tg_when",
            Oid.TEXT,
            "tg_level",
            Oid.TEXT,
            "tg_op",
            Oid.TEXT,
            "tg_relid",
            Oid.OID,
            "tg_relname",
            Oid.NAME,
            "tg_table_name",
            Oid.NAME,
            "tg_table_schema",
            Oid.NAME,
            "tg_nargs",
            Oid.INT4));

    /**
     * Binds a function or a procedure in SQL or PL/pgSQL.
     *
     * @param table the table of NEW and OLD, if it runs as a trigger
     */
    public BoundCode routine(PgFunction function, @Nullable Relation table) {
        if (function.language().equals("sql")) {
            List<Node> steps = function.sqlSteps();
            return CodeDraft.bind(binder, function.name(), code -> {
                declareParameters(code, function, false);
                sqlSteps(code, steps, result(code, function));
            });
        }
        Body body = Plpgsql.parse(function.body());
        return CodeDraft.bind(binder, function.name(), code -> {
            declareParameters(code, function, true);
            if (function.result() == TRIGGER) {
                declareRows(code, table);
                TRIGGER_VARIABLES.forEach((name, type) -> code.variables().declareInput(name, code.type(type), name));
                code.variables()
                        .declareInput(
                                "tg_argv",
                                code.type(code.catalog().type(Oid.TEXT).array()),
                                "tg_argv");
            } else if (function.result() == TriggerPrologue.EVENT_TRIGGER) {
                List.of("tg_event", "tg_tag").forEach(name -> code.variables().declareInput(name, SqlType.TEXT, name));
            }
            new PlpgsqlBinder(code, result(code, function)).bind(body);
        });
    }

    /** Binds the PL/pgSQL of a DO block. */
    public BoundCode block(String source) {
        Body body = Plpgsql.parse(source);
        return CodeDraft.bind(binder, null, code -> new PlpgsqlBinder(code, List.of()).bind(body));
    }

    /** Binds a statement of the client's, or the query of a view. A parameter whose type is 0 or missing is uninferred. */
    public BoundCode statement(Statement statement, List<Integer> parameterTypes) {
        return CodeDraft.bind(
                binder,
                null,
                code -> code.statement(
                        statement,
                        IntStream.range(0, parameterTypes.size())
                                .<Scalar>mapToObj(index -> binder.catalog()
                                                .findType(parameterTypes.get(index))
                                                .isPresent()
                                        ? new Scalar.Parameter(index + 1, code.type(parameterTypes.get(index)))
                                        : code.variables().unknown(SqlType.UNINFERRED))
                                .toList()));
    }

    /** Binds an expression that names no column. */
    public BoundCode expression(Expression expression) {
        return CodeDraft.bind(binder, null, code -> code.evaluate(expression));
    }

    /** Binds a default, with its cast to the type of its column. */
    public BoundCode defaultValue(Expression value, SqlType type) {
        return CodeDraft.bind(binder, null, code -> code.evaluate(value, type));
    }

    /** Binds a policy, a check or another expression over a table's columns, which are the input {@code new}. */
    public BoundCode overRow(Expression expression, Relation table) {
        return CodeDraft.bind(binder, null, code -> {
            Variable row = code.variables().declareInput(table.name(), SqlType.of(table.rowType()), "new");
            // Postgres prints the table's name before its columns only inside subqueries.
            code.variables().nested(null, () -> {
                row.fields().forEach((name, field) -> code.variables().alias(name, field));
                code.evaluate(expression);
            });
        });
    }

    /** Binds the WHEN condition of a trigger. */
    public BoundCode triggerCondition(Expression condition, Relation table) {
        return CodeDraft.bind(binder, null, code -> {
            declareRows(code, table);
            code.evaluate(condition);
        });
    }

    /** Binds a check of a domain. */
    public BoundCode domainCheck(Expression check, PgType domain) {
        return CodeDraft.bind(binder, null, code -> {
            code.variables().declareInput("value", code.type(domain.base()), "value");
            code.evaluate(check);
        });
    }

    private static void declareRows(CodeDraft code, @Nullable Relation table) {
        SqlType row = table == null ? SqlType.RECORD : SqlType.of(table.rowType());
        code.variables().declareInput("new", row, "new");
        code.variables().declareInput("old", row, "old");
    }

    /** PL/pgSQL has the output parameters as variables, and numbers them together with the inputs. */
    private static void declareParameters(CodeDraft code, PgFunction function, boolean withOutputs) {
        int inputs = 0;
        int all = 0;
        for (PgFunction.Parameter parameter : Routine.parametersOf(function)) {
            if (withOutputs || parameter.mode().isInput()) {
                String position = "$" + ++all;
                SqlType type = code.type(parameter.type());
                Variable variable = parameter.mode().isInput()
                        ? code.variables().declareInput(position, type, "$" + ++inputs)
                        : code.variables().declare(position, type);
                code.variables().names().put(parameter.name(), variable);
            }
        }
    }

    private static List<SqlType> result(CodeDraft code, PgFunction function) {
        if (!function.outputs().isEmpty()) {
            return function.outputs().stream()
                    .map(output -> code.type(output.type()))
                    .toList();
        }
        return Set.of(VOID, TRIGGER, TriggerPrologue.EVENT_TRIGGER).contains(function.result())
                ? List.of()
                : List.of(code.type(function.result()));
    }

    private static void sqlSteps(CodeDraft code, List<Node> steps, List<SqlType> result) {
        BoundStatement last = null;
        for (Node step : steps) {
            if (step instanceof RoutineBody.Return back) {
                code.evaluate(back.value(), result.size() == 1 ? result.getFirst() : SqlType.RECORD);
                return;
            }
            last = code.statement((Statement) step);
        }
        code.returnRows(last, result);
    }
}
