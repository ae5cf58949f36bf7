package dev.neki.planner.code;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bind.EmbeddedBinder;
import dev.neki.planner.bind.Variables;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.TypeRules;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Collects the parts of one {@link BoundCode}. What does not bind is kept as syntax. */
final class CodeDraft {
    private final Binder binder;
    private final Ids ids = new Ids();
    private final VariableTable variables;
    private final List<Rel> statements = new ArrayList<>();
    private final List<Scalar> expressions = new ArrayList<>();
    private final List<Node> unbound = new ArrayList<>();
    private final List<Expression> commands = new ArrayList<>();

    private CodeDraft(Binder binder, @Nullable String label, Set<Integer> shapeless) {
        this.binder = binder;
        this.variables = new VariableTable(binder.catalog(), ids, label, shapeless);
    }

    /**
     * Binds code in the order of its text. A loop can bring a later assignment to an earlier use, so the code is bound
     * again if a record turns out to have fields of more than one type.
     */
    static BoundCode bind(Binder binder, @Nullable String label, Consumer<CodeDraft> code) {
        Set<Integer> shapeless = new HashSet<>();
        while (true) {
            int before = shapeless.size();
            CodeDraft draft = new CodeDraft(binder, label, shapeless);
            code.accept(draft);
            if (shapeless.size() == before) {
                return new BoundCode(
                        draft.statements,
                        draft.expressions,
                        draft.unbound,
                        draft.commands,
                        draft.variables.inputs(),
                        draft.variables.assignments(),
                        draft.variables.features());
            }
        }
    }

    Catalog catalog() {
        return binder.catalog();
    }

    List<String> searchPath() {
        return binder.searchPath();
    }

    VariableTable variables() {
        return variables;
    }

    Assignments assignments() {
        return new Assignments(catalog(), variables, expressions);
    }

    /** Adds a statement, and returns it if it is a query or a write that binds. */
    @Nullable
    BoundStatement statement(Statement statement) {
        return statement(statement, variables);
    }

    /** Adds an EXECUTE, and returns its statement if that is known and binds. */
    @Nullable
    BoundStatement execute(Expression command, List<Scalar> arguments) {
        evaluate(command, SqlType.TEXT);
        expressions.addAll(arguments);
        List<Statement> known = DynamicSql.of(command, catalog())
                .filter(sql -> !sql.isComputed())
                .map(CodeDraft::parse)
                .orElse(List.of());
        if (known.size() != 1) {
            commands.add(command);
            return null;
        }
        return statement(known.getFirst(), new Positional(arguments, variables));
    }

    /** Adds a statement that sees no variables, and takes these values as {@code $1} and so on. */
    void statement(Statement statement, List<Scalar> parameters) {
        statement(statement, new Positional(parameters, variables));
    }

    /** Binds an expression, for the caller to convert or assign. One that does not bind gives an uninferred value. */
    Scalar value(Expression expression) {
        return attempt(expression, variables, embedded -> embedded.expression(expression))
                .orElseGet(() -> variables.unknown(SqlType.UNINFERRED));
    }

    /** Adds an expression whose value is used as it is. */
    void evaluate(Expression expression) {
        expressions.add(value(expression));
    }

    /** Adds an expression whose value is converted to a type. */
    void evaluate(Expression expression, SqlType type) {
        assignments().convert(value(expression), type);
    }

    SqlType type(TypeName name) {
        return attempt(name, variables, embedded -> embedded.type(name)).orElse(SqlType.UNINFERRED);
    }

    /** Returns the type of a parameter or a result, which is uninferred if it is polymorphic. */
    SqlType type(int oid) {
        return oid != Oid.RECORD && catalog().type(oid).kind() == PgType.Kind.PSEUDO
                ? SqlType.UNINFERRED
                : new TypeRules(catalog()).plain(oid);
    }

    /** Adds the casts of a query's columns to a routine's result. */
    void returnRows(@Nullable BoundStatement query, List<SqlType> result) {
        for (int index = 0; index < result.size(); index++) {
            SqlType type = result.get(index);
            if (query != null && query.outputs().size() == result.size()) {
                assignments().convert(query.outputs().get(index), type);
            } else {
                assignments().convert(variables.unknown(SqlType.RECORD), type);
            }
        }
    }

    private @Nullable BoundStatement statement(Statement statement, Variables scope) {
        if (statement instanceof Call call) {
            call(call, scope);
            return null;
        }
        if (!(statement instanceof Query || statement instanceof Modification)
                || Trees.findAll(statement, Select.class).stream().anyMatch(select -> select.into() != null)) {
            unbound.add(statement);
            return null;
        }
        Optional<BoundStatement> bound = attempt(statement, scope, embedded -> embedded.statement(statement));
        bound.ifPresent(found -> statements.add(found.root()));
        return bound.orElse(null);
    }

    /** A procedure assigns its output parameters to the variables that stand in their places. */
    private void call(Call call, Variables scope) {
        attempt(call, scope, embedded -> embedded.procedure(call.procedure())).ifPresent(expressions::add);
        if (catalog().functions(call.procedure().name().name()).stream()
                .allMatch(each -> each.outputs().isEmpty())) {
            return;
        }
        for (Expression argument : call.procedure().arguments()) {
            List<String> name = switch (argument instanceof NamedArgument named ? named.value() : argument) {
                case ColumnRef reference -> reference.names();
                case Parameter parameter -> List.of("$" + parameter.number());
                default -> List.of();
            };
            if (!name.isEmpty()) {
                variables.names().find(name).ifPresent(assignments()::clobber);
            }
        }
    }

    private <T> Optional<T> attempt(Node syntax, Variables scope, Function<EmbeddedBinder, T> bind) {
        try {
            return Optional.of(bind.apply(new EmbeddedBinder(binder, ids, scope)));
        } catch (BindException beyondTheBinder) {
            unbound.add(syntax);
            return Optional.empty();
        }
    }

    private static List<Statement> parse(DynamicSql sql) {
        try {
            return Parser.parse(sql.text());
        } catch (SqlSyntaxException malformed) {
            return List.of();
        }
    }

    /** What a statement sees that is not part of the code's own text: only its parameters. */
    private record Positional(List<Scalar> values, VariableTable code) implements Variables {
        @Override
        public Conflict conflict() {
            return Conflict.USE_COLUMN;
        }

        @Override
        public Optional<Scalar> find(List<String> name) {
            if (name.size() > 1 || !name.getFirst().matches("\\$\\d{1,9}")) {
                return Optional.empty();
            }
            int index = Integer.parseInt(name.getFirst().substring(1)) - 1;
            return Optional.of(
                    index >= 0 && index < values.size() ? values.get(index) : code.unknown(SqlType.UNINFERRED));
        }

        @Override
        public Optional<List<Column>> fields(List<String> name) {
            return Optional.empty();
        }

        @Override
        public Scalar routerTime(Scalar clock) {
            return code.routerTime(clock);
        }
    }
}
