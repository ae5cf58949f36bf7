package dev.neki.server.engine.routine;

import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.ProcedureCall;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.PlanningContext;
import java.util.Optional;

/** A DO or a CALL that the {@link Interpreter} runs. It has no effects of its own, since each statement in it has its own plan. */
public sealed interface InterpretedPlan {
    Explanation explanation();

    /** A DO block. */
    record OfBlock(Do block) implements InterpretedPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Interpret Block");
        }
    }

    /** A CALL, and the procedure that it means. */
    record OfCall(Call call, ProcedureCall resolved) implements InterpretedPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Interpret Call")
                    .with("Routine", call.procedure().name().toSql());
        }
    }

    /** Returns the plan if the statement is a DO or a CALL, in a language that the interpreter has. */
    static Optional<InterpretedPlan> of(Statement statement, PlanningContext context) {
        return switch (statement) {
            case Do block
            when block.language().equals("plpgsql")
                    && block.bodies().size() == 1
                    && block.languages().size() <= 1 -> Optional.of(new OfBlock(block));
            case Call call ->
                Optional.of(context.planner().resolve(call, context.options()))
                        .filter(resolved ->
                                Routine.isInterpretable(resolved.routine().function()))
                        .map(resolved -> new OfCall(call, resolved));
            default -> Optional.empty();
        };
    }
}
