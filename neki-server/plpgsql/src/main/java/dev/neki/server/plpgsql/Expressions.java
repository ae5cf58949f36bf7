package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RowConstructor;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Subquery;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Step;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Computes the expressions of a body. */
record Expressions(Activation run, Scope scope) {
    private static final String ASSIGNMENT = "PL/pgSQL assignment";

    /** Loops ask again and again. */
    private static final LoadingCache<Expression, Contents> CONTENTS =
            Caffeine.newBuilder().weakKeys().build(Contents::of);

    private record Contents(boolean hasQuery, boolean hasVariables) {
        static Contents of(Expression expression) {
            return new Contents(
                    !Trees.findAll(expression, Query.class).isEmpty(),
                    Trees.findAll(expression, Expression.class).stream()
                            .anyMatch(each -> each instanceof ColumnRef || each instanceof Parameter));
        }
    }

    static Select select(Expression expression) {
        return Select.of(List.of(new SelectItem(expression, null)), List.of(), null);
    }

    static boolean hasVariables(Expression expression) {
        return CONTENTS.get(expression).hasVariables();
    }

    Value evaluate(Embedded.Value value) {
        return evaluate(
                value,
                value.position().offset(),
                run.host().majorVersion() >= 18 ? "PL/pgSQL expression" : "SQL expression");
    }

    /** Computes the right side of an assignment, which errors quote whole. */
    Value evaluate(Step.Assign assignment) {
        int start = assignment.target().position().offset();
        Scope.Match target = scope.require(assignment.target().name(), run.catalog());
        if (!target.fields().isEmpty()) {
            String field = target.fields().getFirst();
            new Queries(run, scope).announce(origin(assignment.value(), start, ASSIGNMENT));
            if (target.variable().row().field(field, run.catalog()).isEmpty()) {
                throw target.variable().noField(field);
            }
            run.location().running(null);
        }
        return assignment.value().expression() instanceof Literal literal && literal.kind() == Literal.Kind.STRING
                ? Value.of(SqlType.LITERAL, literal.value())
                : evaluate(assignment.value(), start, ASSIGNMENT);
    }

    /** Computes a part of a step that has no span of its own, such as a subscript. */
    Value evaluate(Expression part) {
        return evaluate(part, new Queries.Origin(part, null, part::toSql, 0), false);
    }

    Value evaluate(Embedded.Value value, SqlType type) {
        return new Casts(run.host()).to(type, evaluate(value));
    }

    boolean isTrue(Embedded.Value condition) {
        return "t".equals(evaluate(condition, SqlType.BOOLEAN).text());
    }

    @Nullable
    String text(Embedded.Value value) {
        return new Casts(run.host()).print(evaluate(value));
    }

    /** Computes an integer, and fails with a message if it is NULL. */
    int integer(Embedded.Value value, String ifNull) {
        String text = evaluate(value, SqlType.INTEGER).text();
        if (text == null) {
            throw Errors.of("22004", ifNull);
        }
        return Integer.parseInt(text);
    }

    private Value evaluate(Embedded.Value value, int start, String kind) {
        String code = run.program().source().code();
        Expression expression = value.expression();
        // Postgres computes an expression without a query directly, and then adds no line unless it fails while
        // folding.
        boolean quoted = hasQuery(expression) || (!hasVariables(expression) && !callsUsersFunction(expression));
        return evaluate(
                expression,
                origin(value, start, quoted ? kind : null),
                !code.startsWith("(", value.position().offset()));
    }

    private Queries.Origin origin(Embedded.Value value, int start, @Nullable String kind) {
        return new Queries.Origin(
                value,
                kind,
                () -> run.program().source().code().substring(start, value.end().offset()),
                start);
    }

    /** Takes whether a subquery is written without parentheses, as in {@code n := count(*) FROM t}. */
    private Value evaluate(Expression expression, Queries.Origin origin, boolean bare) {
        Catalog catalog = run.catalog();
        if (expression.equals(Literal.NULL)) {
            return Value.nullOf(SqlType.TEXT);
        }
        Optional<Value> simple = Substitution.valueOf(expression, scope, catalog)
                .or(() -> hasQuery(expression)
                        ? Optional.empty()
                        : run.program().simpleExpressions().evaluate(expression, scope, run.host()));
        if (simple.isPresent()) {
            return simple.get();
        }
        if (expression instanceof RowConstructor row) {
            return row(row, origin);
        }
        Statement query = bare && expression instanceof Subquery subquery && subquery.kind() == Subquery.Kind.SCALAR
                ? Queries.limited(subquery.query(), 2)
                : select(expression);
        run.stack().forgetReturned();
        RoutineHost.Result result = new Queries(run, scope).run(origin, query, 2);
        List<ColumnDescription> columns = requireNonNull(result.columns());
        if (hasQuery(expression)) {
            run.setRowCount(result.rows().size());
        }
        if (columns.size() != 1 && ASSIGNMENT.equals(origin.kind())) {
            new Queries(run, scope).announce(origin);
            throw Errors.of(SqlState.SYNTAX_ERROR, "assignment source returned " + columns.size() + " columns");
        }
        if (columns.size() != 1 || result.rows().size() > 1) {
            throw (columns.size() != 1
                            ? Errors.diagnostic(SqlState.SYNTAX_ERROR, "query returned " + columns.size() + " columns")
                            : Errors.diagnostic("21000", "query returned more than one row"))
                    .with(Diagnostic.Field.WHERE, "query: " + origin.text().get())
                    .toException();
        }
        Value value = Value.of(
                columns.getFirst(),
                result.rows().isEmpty() ? null : result.rows().getFirst().getFirst(),
                run.host());
        return value.isOpaque() && expression instanceof FunctionCall call
                ? run.stack().withFields(value, call).orElse(value)
                : value;
    }

    /** A shard would send a row constructor's value without its fields' types, so it is asked for the fields. */
    private Value row(RowConstructor row, Queries.Origin origin) {
        List<SelectItem> items =
                row.fields().stream().map(field -> new SelectItem(field, null)).toList();
        RoutineHost.Result result = new Queries(run, scope).run(origin, Select.of(items, List.of(), null), 2);
        if (result.rows().size() != 1) {
            throw Value.opaqueRecord();
        }
        List<Value.Field> fields = new ArrayList<>();
        for (Value.Field field : Value.row(
                        requireNonNull(result.columns()), result.rows().getFirst(), run.host())
                .fields(run.catalog())) {
            boolean untyped = row.fields().size() == result.rows().getFirst().size()
                    && row.fields().get(fields.size()) instanceof Literal literal
                    && (literal.kind() == Literal.Kind.STRING || literal.kind() == Literal.Kind.NULL);
            fields.add(new Value.Field(
                    "f" + (fields.size() + 1),
                    untyped ? field.value().withType(SqlType.of(Oid.UNKNOWN)) : field.value()));
        }
        return Value.row(SqlType.RECORD, fields);
    }

    private static boolean hasQuery(Expression expression) {
        return CONTENTS.get(expression).hasQuery();
    }

    private boolean callsUsersFunction(Expression expression) {
        return Trees.findAll(expression, FunctionCall.class).stream()
                .flatMap(call -> run.catalog().functions(call.name().name()).stream())
                .anyMatch(function -> !function.isBuiltIn());
    }
}
