package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.parser.Parser;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Step;
import dev.neki.planner.catalog.DdlHistory;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.BindException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs the statements of scripts, with the DO blocks and the routines that they call, and can undo them for an EXCEPTION clause. */
final class ScriptSession {
    /** All that has changed the draft. A draft cannot undo a change, so a rollback makes a new one from what comes before. */
    private final List<Consumer<StatementReader>> journal = new ArrayList<>();

    /** The code that is running, innermost first, as messages name it. */
    private final Deque<String> running = new ArrayDeque<>();

    private DatabaseDraft database = new DatabaseDraft();
    private StatementReader reader = new StatementReader(database);

    /** Returns the present draft, which a rollback replaces. */
    DatabaseDraft database() {
        return database;
    }

    void run(Statement statement) {
        run(statement, () -> new ExpressionEvaluator(new SystemTables(database, name -> true), names -> UNKNOWN), null);
    }

    /**
     * Runs a statement of a script or of code.
     *
     * @param caller evaluates the arguments of the routines that it calls
     * @param doubt why it may not run, or null if it is sure to
     */
    void run(Statement statement, Supplier<ExpressionEvaluator> caller, @Nullable String doubt) {
        if (statement instanceof Do block) {
            follow("a DO block", block.language(), block.body(), doubt, variables -> {});
        } else if (doubt != null && StatementReader.matters(statement)) {
            throw cannotFollow("runs DDL " + doubt);
        } else if (doubt == null && StatementReader.reads(statement)) {
            change(present -> present.apply(statement));
        }
        if (statement instanceof Query || statement instanceof Modification || statement instanceof Call) {
            followCalls(statement, caller, doubt);
        }
    }

    /** Follows the calls of the script's own routines in a statement or an expression. */
    void followCalls(Node caller, Supplier<ExpressionEvaluator> evaluator, @Nullable String doubt) {
        List<? extends Node> once = switch (caller) {
            case Call call -> List.of(call.procedure());
            case Select select
            when select.from().isEmpty() && select.where() == null ->
                select.items().stream().map(SelectItem::expression).toList();
            default -> List.of(caller);
        };
        for (FunctionCall call : Trees.findAll(caller, FunctionCall.class)) {
            List<PgFunction> candidates = candidates(call);
            boolean sure = once.contains(call) && candidates.size() == 1;
            for (PgFunction routine : candidates) {
                follow(
                        routine,
                        call,
                        evaluator.get(),
                        doubt != null || sure ? doubt : "in a call that may run any number of times");
            }
        }
    }

    /** Whether a statement or some code has DDL or EXECUTE, or calls what may. */
    boolean mayDefine(Node code) {
        return Trees.findAll(code, Statement.class).stream().anyMatch(StatementReader::matters)
                || !Trees.findAll(code, Embedded.Dynamic.class).isEmpty()
                || Trees.findAll(code, FunctionCall.class).stream()
                        .anyMatch(call -> !candidates(call).isEmpty());
    }

    void end() {
        change(StatementReader::endSession);
    }

    /** Returns what has run so far, as the history of a database of this name. */
    DdlHistory history(String name) {
        List<Consumer<StatementReader>> past = List.copyOf(journal);
        return (statement, searchPath) -> {
            DatabaseDraft copy = new DatabaseDraft();
            StatementReader reading = new StatementReader(copy);
            past.forEach(change -> change.accept(reading));
            reading.usePath(searchPath);
            copy.startChecking();
            reading.apply(statement);
            return copy.snapshot(name);
        };
    }

    int savepoint() {
        return journal.size();
    }

    void rollBackTo(int savepoint) {
        journal.subList(savepoint, journal.size()).clear();
        database = new DatabaseDraft();
        reader = new StatementReader(database);
        journal.forEach(change -> change.accept(reader));
    }

    BindException cannotFollow(String what) {
        return BindException.refusal(
                "cannot tell what " + running.peek() + " does to the schema: it " + what,
                "Run the script on Postgres, and read a dump of that database or connect to it.");
    }

    private void change(Consumer<StatementReader> change) {
        change.accept(reader);
        journal.add(change);
    }

    private List<PgFunction> candidates(FunctionCall call) {
        return database.editor.view().functions(call.name().name()).stream()
                .filter(routine -> routine.language().equals("plpgsql")
                        || (routine.language().equals("sql") && !routine.standardBody()))
                .filter(routine -> database.objects.get(routine.oid()) instanceof FunctionDraft
                        && database.schemasFor(call.name()).contains(routine.schema()))
                .filter(routine -> routine.variadic() != 0
                        || (call.arguments().size() >= routine.argumentTypes().size() - routine.defaultCount()
                                && call.arguments().size()
                                        <= Math.max(
                                                routine.argumentTypes().size(),
                                                routine.parameters().size())))
                .toList();
    }

    private void follow(PgFunction routine, FunctionCall call, ExpressionEvaluator caller, @Nullable String doubt) {
        String name = "the routine " + routine.name();
        // One call of itself is checked, which shows any DDL in it.
        long depth = running.stream().filter(name::equals).count();
        if (depth > 1) {
            return;
        }
        List<String> path = database.path;
        routine.searchPath().ifPresent(this::setPath);
        boolean setsPath = !path.equals(database.path);
        follow(name, routine.language(), routine.body(), depth > 0 ? "in a call of itself" : doubt, variables -> {
            List<String> names = routine.inputNames();
            for (int index = 0; index < names.size(); index++) {
                String parameter = names.get(index);
                Expression argument = argument(call, index, parameter);
                TypeName type = TypeName.of(QualifiedName.of(database.catalog()
                        .type(routine.argumentTypes().get(index))
                        .name()));
                variables.declare(
                        parameter,
                        value -> value instanceof Value.Array
                                ? value
                                : new ValueFunctions(caller.tables()).cast(value, type),
                        argument == null || routine.variadic() != 0 ? UNKNOWN : caller.value(argument));
            }
        });
        if (setsPath) {
            setPath(path);
        }
    }

    private void setPath(List<String> path) {
        change(present -> present.usePath(path));
    }

    private static @Nullable Expression argument(FunctionCall call, int index, String parameter) {
        for (Expression argument : call.arguments()) {
            if (argument instanceof NamedArgument named && named.name().equals(parameter)) {
                return named.value();
            }
        }
        return index < call.arguments().size() ? call.arguments().get(index) : null;
    }

    private void follow(
            String name, String language, String code, @Nullable String doubt, Consumer<CodeVariables> arguments) {
        running.push(name);
        try {
            if (!language.equals("plpgsql") && !language.equals("sql")) {
                throw cannotFollow("is in " + language);
            }
            List<Step> steps = language.equals("sql")
                    ? Parser.parse(code).stream()
                            .<Step>map(statement ->
                                    new Step.Perform(new Embedded.Sql(statement, Position.NONE, Position.NONE)))
                            .toList()
                    : List.of(Plpgsql.parse(code).block());
            CodeReader reading = new CodeReader(this, namesNotDefinedIn(steps), doubt);
            arguments.accept(reading.variables());
            steps.forEach(reading::run);
        } catch (SqlSyntaxException invalid) {
            throw new BindException(invalid.sqlState(), name + ": " + invalid.getMessage());
        } finally {
            running.pop();
        }
    }

    /** Code that asks for a type or a function which it defines itself does not mean one of an extension's. */
    private static Predicate<String> namesNotDefinedIn(List<Step> steps) {
        List<String> defined = steps.stream()
                .flatMap(step -> Trees.findAll(step, DdlStatement.class).stream())
                .filter(statement -> statement instanceof TypeStatement || statement instanceof CreateFunction)
                .map(Node::toSql)
                .toList();
        return name -> defined.stream().noneMatch(sql -> sql.contains(name));
    }
}
