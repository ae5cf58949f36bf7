package dev.neki.server.plpgsql;

import dev.neki.parser.plpgsql.Step;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;

/** Runs a block, with its declarations and its exception handlers. */
record Blocks(Activation run, Scope outer) {
    Flow run(Step.Block block) {
        Scope scope = outer.inner(block.label());
        block.declarations().forEach(new Declarations(run, scope)::declare);
        run.location().at(block);
        return (block.handlers().isEmpty() ? new Steps(run, scope).run(block.steps()) : guarded(block, scope))
                .afterBlock(block.label());
    }

    private Flow guarded(Step.Block block, Scope scope) {
        try {
            return run.transaction().inSubtransaction(() -> {
                Flow flow = new Steps(run, scope).run(block.steps());
                run.location().during(block, "during statement block exit");
                return flow;
            });
        } catch (RuntimeException failure) {
            RuntimeException located = run.locate(failure);
            if (located instanceof Errors.Located error && Errors.isCatchable(error.diagnostic())) {
                for (Step.Handler handler : block.handlers()) {
                    if (handler.conditions().stream()
                            .anyMatch(condition -> Conditions.matches(condition, error.sqlState()))) {
                        return handle(error.diagnostic(), handler, scope);
                    }
                }
            }
            throw located;
        }
    }

    private Flow handle(Diagnostic error, Step.Handler handler, Scope scope) {
        if (error.sqlState().equals(SqlState.QUERY_CANCELED)) {
            run.host().resumeAfterCancel();
        }
        scope.declare(new Variable("sqlstate", SqlType.TEXT, true, false))
                .set(Value.of(SqlType.TEXT, error.sqlState()));
        scope.declare(new Variable("sqlerrm", SqlType.TEXT, true, false)).set(Value.of(SqlType.TEXT, error.message()));
        Diagnostic before = run.handled();
        run.setHandled(error);
        try {
            return new Steps(run, scope).run(handler.steps());
        } finally {
            run.setHandled(before);
        }
    }
}
