package dev.neki.server.engine.routine;

import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.plan.Explanation;
import dev.neki.server.engine.context.PlanningContext;
import java.util.Optional;

/** Code that the {@link Interpreter} runs. It has no effects of its own, since each statement in it has its own plan. */
public sealed interface InterpretedPlan {
    Explanation explanation();

    /** A DO block. */
    record OfBlock(Do block) implements InterpretedPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Interpret Block");
        }
    }

    /** A call of a procedure or a function. */
    record OfCall(RoutineCall call) implements InterpretedPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Interpret Call")
                    .with("Routine", call.call().name().toSql());
        }
    }

    /** Returns the plan if the statement is a DO or a lone call, of code that the interpreter takes. */
    static Optional<InterpretedPlan> of(Statement statement, PlanningContext context) {
        if (statement instanceof Do block) {
            return block.language().equals("plpgsql")
                            && block.bodies().size() == 1
                            && block.languages().size() <= 1
                    ? Optional.of(new OfBlock(block))
                    : Optional.empty();
        }
        return RoutineCall.of(statement)
                .filter(call -> call.candidates(context.names()).stream()
                        .anyMatch(each ->
                                each.obstacle(context.schema().catalog()).isEmpty()))
                .map(OfCall::new);
    }
}
