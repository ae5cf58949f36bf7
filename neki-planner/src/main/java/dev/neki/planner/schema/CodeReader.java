package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Bool.TRUE;
import static dev.neki.planner.schema.Value.Null.NULL;
import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Step;
import dev.neki.parser.plpgsql.Target;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Follows one run of PL/pgSQL code for its DDL. Conditions, loops and the text of EXECUTE are evaluated against the schema so far.
 * Where the schema does not decide whether a step runs, the step is only checked: DDL in it is refused, and what it assigns to becomes
 * unknown.
 */
final class CodeReader {
    private final ScriptSession session;
    private final Predicate<String> mayBeExtensions;
    private final int start;
    private final CodeVariables variables = new CodeVariables();

    /** Why the present step may not run, or null if it is sure to. */
    private @Nullable String doubt;

    /** The same for all that follows, after a step that may have left the code. */
    private @Nullable String laterDoubt;

    /** The RETURN or EXIT that is under way. */
    private @Nullable Step jump;

    /** The error that the innermost handler is running for. */
    private @Nullable BindException handled;

    /** How many blocks with an EXCEPTION clause are open. */
    private int guards;

    /** Takes why the code may not run, or null if it is sure to. */
    CodeReader(ScriptSession session, Predicate<String> mayBeExtensions, @Nullable String doubt) {
        this.session = session;
        this.mayBeExtensions = mayBeExtensions;
        this.doubt = doubt;
        this.start = session.savepoint();
    }

    CodeVariables variables() {
        return variables;
    }

    void run(Step step) {
        switch (step) {
            case Step.Block block -> variables.within(() -> block(block));
            case Step.If choice -> choose(null, choice.branches(), choice.otherwise());
            case Step.Loop loop -> variables.within(() -> loop(loop));
            case Step.Assign assign -> variables.set(assign.target(), value(assign.value()));
            case Step.Run run -> store(rows(run.sql()), run.into(), run.sql() instanceof Embedded.Sql);
            case Step.Perform perform -> store(rows(perform.query()), List.of(), true);
            case Step.Return leave when !leave.next() -> leave(leave, TRUE);
            case Step.Exit exit -> leave(exit, exit.when() == null ? TRUE : value(exit.when()));
            case Step.Raise raise -> raise(raise);
            case Step.Case choice ->
                choose(choice.subject(), choice.branches(), Objects.requireNonNullElse(choice.otherwise(), List.of()));
            case Step.EndTransaction end
            when !end.commit() && session.savepoint() > start -> throw session.cannotFollow("rolls back after DDL");
            case Step.Nothing nothing -> {}
            default -> variables.forget(List.of(step));
        }
    }

    private void run(List<Step> steps) {
        for (int index = 0; index < steps.size() && jump == null; index++) {
            run(steps.get(index));
        }
    }

    private @Nullable String doubt() {
        return doubt != null ? doubt : laterDoubt;
    }

    /** Goes through steps that may run any number of times, or not at all. */
    private void check(List<Step> steps, String reason) {
        String outer = doubt;
        doubt = reason;
        variables.forget(steps);
        run(steps);
        variables.forget(steps);
        doubt = outer;
    }

    private void block(Step.Block block) {
        block.declarations().forEach(this::declare);
        if (block.handlers().isEmpty()) {
            run(block.steps());
        } else {
            guarded(block);
        }
        if (jump instanceof Step.Exit exit
                && block.label() != null
                && block.label().equals(exit.label())) {
            jump = null;
        }
    }

    private void declare(Declaration declaration) {
        if (!(declaration instanceof Declaration.Variable variable
                && variable.type() instanceof Declaration.NamedType named)) {
            variables.declare(declaration.name(), value -> UNKNOWN, UNKNOWN);
            return;
        }
        variables.declare(
                variable.name(),
                named.type().name().name().equals("record")
                        ? UnaryOperator.identity()
                        : value -> new ValueFunctions(evaluator().tables()).cast(value, named.type()),
                variable.value() == null ? NULL : value(variable.value()));
    }

    private void guarded(Step.Block block) {
        int savepoint = session.savepoint();
        BindException error = null;
        guards++;
        try {
            run(block.steps());
        } catch (BindException raised) {
            error = raised;
        } finally {
            guards--;
        }
        for (Step.Handler handler : block.handlers()) {
            if (error != null && ErrorConditions.handles(handler, error)) {
                session.rollBackTo(savepoint);
                BindException outer = handled;
                handled = error;
                run(handler.steps());
                handled = outer;
                return;
            }
            if (error == null && (doubt() != null || !ErrorConditions.isAboutSchema(handler))) {
                check(handler.steps(), "after an error that the schema does not decide");
            }
        }
        if (error != null) {
            throw error;
        }
    }

    private void choose(Embedded.@Nullable Value subject, List<Step.Branch> branches, List<Step> otherwise) {
        String reason = null;
        for (Step.Branch branch : branches) {
            Embedded.Value test = branch.tests().getFirst();
            Value holds = subject == null
                    ? value(test)
                    : Value.any(branch.tests().stream().map(this::value).map(value(subject)::equalTo));
            if (holds.equals(TRUE) && reason == null) {
                run(branch.steps());
                return;
            }
            if (!holds.fails()) {
                reason = reason != null
                        ? reason
                        : "under a condition that the schema does not decide, "
                                + test.expression().toSql();
                check(branch.steps(), reason);
            }
        }
        if (reason == null) {
            run(otherwise);
        } else {
            check(otherwise, reason);
        }
    }

    private void loop(Step.Loop loop) {
        Optional<List<Runnable>> turns =
                new LoopTurns(variables, this::value, this::rows).of(loop.iteration(), session.mayDefine(loop));
        if (turns.isEmpty()) {
            variables.forget(List.of(loop));
            String before = laterDoubt;
            check(loop.steps(), "in a loop that the schema does not decide");
            // A plain EXIT leaves only this loop.
            boolean staysInside = Trees.findAll(loop, Step.class).stream()
                    .noneMatch(step -> step instanceof Step.Return
                            || (guards > 0 && step instanceof Step.Raise)
                            || (step instanceof Step.Exit exit && exit.label() != null));
            laterDoubt = staysInside ? before : laterDoubt;
            return;
        }
        for (Runnable turn : turns.get()) {
            turn.run();
            run(loop.steps());
            if (jump instanceof Step.Exit exit
                    && (exit.label() == null || exit.label().equals(loop.label()))) {
                jump = null;
                if (!exit.continues()) {
                    break;
                }
            } else if (jump != null) {
                break;
            }
        }
        variables.setFound(Value.of(!turns.get().isEmpty()));
    }

    private void leave(Step step, Value condition) {
        if (condition.equals(TRUE) && doubt() == null) {
            jump = step;
        } else if (!condition.fails()) {
            laterDoubt = "after a RETURN, EXIT or RAISE that the schema does not decide";
        }
    }

    /** An error that may or may not be raised, and that nothing would handle, is a check that the migration is taken to pass. */
    private void raise(Step.Raise raise) {
        if (raise.level() != null && raise.level() != Step.Raise.Level.EXCEPTION) {
            return;
        }
        if (doubt() != null) {
            leave(raise, Value.of(guards > 0));
        } else if (handled != null
                && raise.level() == null
                && raise.condition() == null
                && raise.format() == null
                && raise.options().isEmpty()) {
            throw handled;
        } else if (guards > 0 && !raise.options().isEmpty()) {
            throw session.cannotFollow("handles an error that it raises with USING");
        } else {
            throw new BindException(
                    raise.condition() == null ? ErrorConditions.RAISED : ErrorConditions.sqlState(raise.condition()),
                    "the code stops at " + raise.toSql());
        }
    }

    private void store(QueryEvaluator.Result result, List<Target> into, boolean setsFound) {
        if (result.isKnown() && result.rows().stream().distinct().count() <= 1) {
            variables.set(
                    into, result.names(), result.rows().stream().findFirst().orElse(List.of()));
        } else {
            into.forEach(target -> variables.set(target, UNKNOWN));
        }
        if (setsFound) {
            variables.setFound(result.exists());
        }
    }

    private QueryEvaluator.Result rows(Embedded.Rows source) {
        List<Statement> statements = switch (source) {
            case Embedded.Sql sql -> List.of(sql.statement());
            case Embedded.Dynamic dynamic -> new ComputedSql(session).statements(value(dynamic.command()));
        };
        statements.forEach(this::execute);
        return statements.size() == 1 && statements.getFirst() instanceof Query query
                ? evaluate(() -> evaluator().rows(query), QueryEvaluator.Result.UNDECIDED)
                : QueryEvaluator.Result.UNDECIDED;
    }

    private void execute(Statement statement) {
        if (guards > 0 && doubt() == null && (statement instanceof Query || statement instanceof Modification)) {
            requireTablesAndColumns(statement);
        }
        session.run(statement, this::evaluator, doubt());
    }

    /** Code may try a statement to learn whether a table or a column exists. */
    private void requireTablesAndColumns(Statement statement) {
        Node plain = Trees.rewrite(
                statement,
                node -> node instanceof ColumnRef column
                                && !column.star()
                                && variables.has(column.names().getFirst())
                        ? new Literal(Literal.Kind.NULL, "", Position.NONE)
                        : node);
        try {
            session.database().binder().bind((Statement) plain, List.of());
        } catch (BindException error) {
            if (error.sqlState().equals(BindException.UNDEFINED_COLUMN)
                    || (error.sqlState().equals(BindException.UNDEFINED_TABLE)
                            && !session.database().mayLack(error))) {
                throw error;
            }
        }
    }

    private Value value(Embedded.Value value) {
        Expression expression = value.expression();
        session.followCalls(expression, this::evaluator, doubt());
        return evaluate(() -> evaluator().value(expression), UNKNOWN);
    }

    /** An error in a step that may not run is not known to happen. */
    private <T> T evaluate(Supplier<T> evaluation, T unknown) {
        try {
            return evaluation.get();
        } catch (BindException error) {
            if (doubt() == null) {
                throw error;
            }
            return unknown;
        }
    }

    private ExpressionEvaluator evaluator() {
        return new ExpressionEvaluator(new SystemTables(session.database(), mayBeExtensions), variables::get);
    }
}
