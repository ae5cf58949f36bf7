package dev.neki.server.plpgsql;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.InList;
import dev.neki.parser.ast.Position;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Step;
import java.util.List;

/** Runs the statements of PL/pgSQL, and hands those with state of their own to other classes. */
record Steps(Activation run, Scope scope) {
    /** A name that no code can write without quotes. */
    private static final String CASE_SUBJECT = "CASE subject";

    Flow run(List<Step> steps) {
        run.checkInterrupts();
        return run.stack().nested(() -> {
            for (Step step : steps) {
                Flow flow = run(step);
                if (!flow.goesOn()) {
                    return flow;
                }
            }
            return Flow.NEXT;
        });
    }

    Flow run(Step step) {
        run.location().at(step);
        try {
            return dispatch(step);
        } catch (RuntimeException failure) {
            throw run.locate(failure);
        }
    }

    private Flow dispatch(Step step) {
        Expressions expressions = new Expressions(run, scope);
        switch (step) {
            case Step.Block block -> {
                return new Blocks(run, scope).run(block);
            }
            case Step.Loop loop -> {
                return new Loops(run, scope, loop).execute();
            }
            case Step.If choice -> {
                return run(choice.branches().stream()
                        .filter(branch -> expressions.isTrue(branch.tests().getFirst()))
                        .findFirst()
                        .map(Step.Branch::steps)
                        .orElse(choice.otherwise()));
            }
            case Step.Case choice -> {
                return run(choose(choice));
            }
            case Step.Exit exit -> {
                if (exit.when() == null || expressions.isTrue(exit.when())) {
                    return new Flow(exit.continues() ? Flow.Kind.CONTINUE : Flow.Kind.EXIT, exit.label());
                }
            }
            case Step.Return exit -> {
                run.results().add(exit, exit.value() == null ? null : expressions.evaluate(exit.value()), run.host());
                return exit.next() ? Flow.NEXT : Flow.RETURN;
            }
            case Step.ReturnQuery query -> {
                Queries.Rows rows = new Queries(run, scope).rows(query.rows());
                run.results().addAll(rows, run.host());
                run.setRowCount(rows.texts().size());
                run.setFound(!rows.texts().isEmpty());
            }
            case Step.Assign assign -> new Targets(run, scope).assign(assign.target(), expressions.evaluate(assign));
            case Step.Run sql -> new SqlSteps(run, scope).run(sql);
            case Step.Perform perform -> new SqlSteps(run, scope).perform(perform);
            case Step.Raise raise -> new Messages(run, scope).raise(raise);
            case Step.Assert check -> new Messages(run, scope).check(check);
            case Step.GetDiagnostics get -> new Messages(run, scope).get(get);
            case Step.OpenFor open -> new Cursors(run, scope).open(open);
            case Step.Open open -> new Cursors(run, scope).open(open.cursor());
            case Step.Fetch fetch -> new Cursors(run, scope).fetch(fetch);
            case Step.Close close -> new Cursors(run, scope).close(close.cursor());
            case Step.EndTransaction end -> run.transaction().end(end);
            case Step.Nothing nothing -> {}
        }
        return Flow.NEXT;
    }

    private List<Step> choose(Step.Case choice) {
        Scope inner = scope.inner(null);
        if (choice.subject() != null) {
            Value subject = new Expressions(run, scope).evaluate(choice.subject());
            inner.declare(new Variable(CASE_SUBJECT, subject.type())).set(subject);
        }
        Expressions expressions = new Expressions(run, inner);
        for (Step.Branch branch : choice.branches()) {
            Embedded.Value test = branch.tests().getFirst();
            if (choice.subject() != null) {
                List<Expression> values =
                        branch.tests().stream().map(Embedded.Value::expression).toList();
                test = new Embedded.Value(
                        new InList(ColumnRef.of(CASE_SUBJECT), values, false, Position.NONE),
                        test.position(),
                        branch.tests().getLast().end());
            }
            if (expressions.isTrue(test)) {
                return branch.steps();
            }
        }
        if (choice.otherwise() == null) {
            throw Errors.diagnostic("20000", "case not found")
                    .withHint("CASE statement is missing ELSE part.")
                    .toException();
        }
        return choice.otherwise();
    }
}
