package dev.neki.planner.code;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.plpgsql.CursorCall;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Iteration;
import dev.neki.parser.plpgsql.Step;
import dev.neki.parser.plpgsql.Target;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bind.Variables;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Relation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Binds each step of PL/pgSQL code, as if every branch were taken. */
final class PlpgsqlBinder {
    private final CodeDraft code;
    private final VariableTable variables;
    private final Assignments assignments;
    private final List<SqlType> result;
    private final Map<Variable, Cursor> cursors = new HashMap<>();

    /** A cursor that is declared with its query. */
    private record Cursor(
            List<Variable> parameters, @Nullable BoundStatement query) {}

    /** Takes the types that RETURN converts to: one for each output parameter, or none if it converts nothing. */
    PlpgsqlBinder(CodeDraft code, List<SqlType> result) {
        this.code = code;
        this.variables = code.variables();
        this.assignments = code.assignments();
        this.result = result;
    }

    /** Without a directive a conflict of names depends on a setting, and so does not bind. */
    void bind(Body body) {
        variables.resolveConflicts(Variables.Conflict.ERROR);
        for (Body.Directive directive : body.directives()) {
            if (directive.name().equals("variable_conflict")) {
                variables.resolveConflicts(
                        switch (directive.value()) {
                            case "use_column" -> Variables.Conflict.USE_COLUMN;
                            case "use_variable" -> Variables.Conflict.USE_VARIABLE;
                            default -> Variables.Conflict.ERROR;
                        });
            }
        }
        variables.declareInput("found", SqlType.BOOLEAN, "found");
        step(body.block());
    }

    private void steps(List<Step> steps) {
        variables.nested(null, () -> steps.forEach(this::step));
    }

    private void step(Step step) {
        switch (step) {
            case Step.Block block -> variables.nested(block.label(), () -> block(block));
            case Step.Assign assign -> {
                subscripts(assign.target());
                assignments.assign(assign.target(), Rel.Values.ONE_ROW, value(assign.value()));
            }
            case Step.Run run -> assignments.assignRow(run.into(), rows(run.sql()), !run.strict());
            case Step.Perform perform -> rows(perform.query());
            case Step.If choice -> branches(null, choice.branches(), choice.otherwise());
            case Step.Case choice ->
                branches(
                        choice.subject(), choice.branches(), Objects.requireNonNullElse(choice.otherwise(), List.of()));
            case Step.Loop loop ->
                variables.nested(loop.label(), () -> {
                    iterate(loop.iteration());
                    steps(loop.steps());
                });
            case Step.Exit exit -> evaluate(exit.when(), SqlType.BOOLEAN);
            case Step.Return back -> evaluate(back.value(), result.size() == 1 ? result.getFirst() : SqlType.RECORD);
            case Step.ReturnQuery back -> rows(back.rows());
            case Step.Raise raise -> {
                if (raise.isNotice()) {
                    variables.features().add(BoundCode.Feature.RAISES_NOTICES);
                }
                raise.arguments().forEach(argument -> code.evaluate(argument.expression()));
                raise.options().forEach(option -> code.evaluate(option.value().expression()));
            }
            case Step.Assert check -> {
                evaluate(check.condition(), SqlType.BOOLEAN);
                evaluate(check.message(), SqlType.TEXT);
            }
            case Step.GetDiagnostics get ->
                get.items()
                        .forEach(item -> assignments.assign(
                                item.target(),
                                Rel.Values.ONE_ROW,
                                variables.unknown(
                                        item.item().equalsIgnoreCase("row_count") ? SqlType.BIGINT : SqlType.TEXT)));
            case Step.OpenFor open -> rows(open.rows());
            case Step.Open open -> open(open.cursor());
            case Step.Fetch fetch -> {
                evaluate(fetch.count(), SqlType.INTEGER);
                assignments.assignRow(fetch.into(), null, true);
            }
            case Step.EndTransaction end -> variables.features().add(BoundCode.Feature.ENDS_TRANSACTION);
            case Step.Close close -> {}
            case Step.Nothing nothing -> {}
        }
    }

    private void block(Step.Block block) {
        block.declarations().forEach(this::declare);
        steps(block.steps());
        for (Step.Handler handler : block.handlers()) {
            variables.features().add(BoundCode.Feature.HANDLES_ERRORS);
            variables.declareInput("sqlstate", SqlType.TEXT, "sqlstate");
            variables.declareInput("sqlerrm", SqlType.TEXT, "sqlerrm");
            steps(handler.steps());
        }
    }

    private void declare(Declaration declaration) {
        switch (declaration) {
            case Declaration.Variable variable -> {
                // The initial value does not see the variable itself, and even a NULL must pass a domain's checks.
                SqlType type = type(variable);
                Scalar initial = variable.value() == null ? null : value(variable.value());
                Variable declared = variables.declare(variable.name(), type);
                if (initial == null) {
                    assignments.convert(Scalar.Constant.of(null, SqlType.LITERAL), type);
                } else {
                    assignments.assign(declared, Rel.Values.ONE_ROW, initial);
                }
            }
            case Declaration.Alias alias ->
                variables
                        .names()
                        .find(alias.variable())
                        .ifPresent(found -> variables.names().put(alias.name(), found.variable()));
            case Declaration.Cursor cursor -> {
                Variable declared = variables.declare(cursor.name(), SqlType.of(CodeBinder.REFCURSOR));
                variables.nested(
                        cursor.name(),
                        () -> cursors.put(
                                declared,
                                new Cursor(
                                        cursor.parameters().stream()
                                                .map(each -> variables.declare(each.name(), type(each)))
                                                .toList(),
                                        rows(cursor.query()))));
            }
        }
    }

    /** The comparisons of a variable with a collation of its own are left unresolved. */
    private SqlType type(Declaration.Variable variable) {
        SqlType type = switch (variable.type()) {
            case Declaration.NamedType named -> code.type(named.type());
            case Declaration.CopiedType copied -> {
                SqlType element = copied(copied);
                int array = copied.array() && element.isInferred()
                        ? code.catalog().type(element.oid()).array()
                        : 0;
                yield array == 0 ? element : new SqlType(array, element.modifier(), element.collation());
            }
        };
        if (variable.collation() == null) {
            return type;
        }
        assignments.convert(variables.unknown(SqlType.UNINFERRED), type);
        return SqlType.UNINFERRED;
    }

    private SqlType copied(Declaration.CopiedType type) {
        List<String> source = type.source();
        if (type.row()) {
            return relation(source).map(table -> SqlType.of(table.rowType())).orElse(SqlType.UNINFERRED);
        }
        return variables
                .names()
                .find(source)
                .filter(found -> found.rest().isEmpty())
                .map(found -> found.variable().whole().type())
                .or(() -> relation(source.subList(0, source.size() - 1))
                        .flatMap(table -> table.column(source.getLast()))
                        .map(Binder::typeOf))
                .orElse(SqlType.UNINFERRED);
    }

    private Optional<Relation> relation(List<String> name) {
        return name.isEmpty()
                ? Optional.empty()
                : code.catalog()
                        .relation(
                                name.size() == 1 ? code.searchPath() : List.of(name.get(name.size() - 2)),
                                name.getLast());
    }

    private void branches(Embedded.@Nullable Value subject, List<Step.Branch> branches, List<Step> otherwise) {
        for (Step.Branch branch : branches) {
            for (Embedded.Value test : branch.tests()) {
                code.evaluate(
                        subject == null
                                ? test.expression()
                                : OperatorCall.of(subject.expression(), "=", test.expression()),
                        SqlType.BOOLEAN);
            }
            steps(branch.steps());
        }
        steps(otherwise);
    }

    private void iterate(@Nullable Iteration iteration) {
        switch (iteration) {
            case null -> {}
            case Iteration.While loop -> evaluate(loop.condition(), SqlType.BOOLEAN);
            case Iteration.Range range -> {
                evaluate(range.from(), SqlType.INTEGER);
                evaluate(range.to(), SqlType.INTEGER);
                evaluate(range.step(), SqlType.INTEGER);
                assignments.assign(
                        variables.declare(range.variable(), SqlType.INTEGER),
                        Rel.Values.ONE_ROW,
                        variables.unknown(SqlType.INTEGER));
            }
            // A loop over no rows sets its targets to NULL.
            case Iteration.OverRows loop -> assignments.assignRow(loop.targets(), rows(loop.rows()), true);
            case Iteration.OverCursor loop -> {
                BoundStatement query = open(loop.cursor());
                assignments.assignRow(variables.declare(loop.variable(), SqlType.RECORD), query, false);
            }
            case Iteration.OverArray loop -> {
                if (loop.slice() == 0 && loop.targets().size() == 1) {
                    Expression elements = FunctionCall.of(
                            QualifiedName.system("unnest"), List.of(loop.array().expression()));
                    assignments.assign(loop.targets().getFirst(), Rel.Values.ONE_ROW, code.value(elements));
                } else {
                    code.evaluate(loop.array().expression());
                    assignments.assignRow(loop.targets(), null, true);
                }
            }
        }
    }

    /** Assigns a cursor's arguments, and returns its query. */
    private @Nullable BoundStatement open(CursorCall call) {
        Cursor cursor = variables
                .names()
                .find(call.cursor())
                .map(found -> cursors.get(found.variable()))
                .orElse(null);
        for (int index = 0; index < call.arguments().size(); index++) {
            CursorCall.Argument argument = call.arguments().get(index);
            List<Variable> parameters = cursor == null ? List.of() : cursor.parameters();
            Optional<Variable> parameter = argument.name() == null
                    ? parameters.stream().skip(index).findFirst()
                    : parameters.stream()
                            .filter(each -> each.whole().name().equals(argument.name()))
                            .findFirst();
            parameter.ifPresentOrElse(
                    variable -> assignments.assign(variable, Rel.Values.ONE_ROW, value(argument.value())),
                    () -> code.evaluate(argument.value().expression()));
        }
        return cursor == null ? null : cursor.query();
    }

    private @Nullable BoundStatement rows(Embedded.Rows rows) {
        return switch (rows) {
            case Embedded.Sql sql -> code.statement(sql.statement());
            case Embedded.Dynamic dynamic ->
                code.execute(
                        dynamic.command().expression(),
                        dynamic.parameters().stream()
                                .map(this::value)
                                .map(value -> value.type().oid() == Oid.UNKNOWN
                                        ? assignments.convert(value, SqlType.TEXT)
                                        : value)
                                .toList());
        };
    }

    private void subscripts(Target target) {
        for (Selector selector : target.selectors()) {
            selector.children().forEach(bound -> code.evaluate((Expression) bound));
        }
    }

    private Scalar value(Embedded.Value value) {
        return code.value(value.expression());
    }

    private void evaluate(Embedded.@Nullable Value value, SqlType type) {
        if (value != null) {
            code.evaluate(value.expression(), type);
        }
    }
}
