package dev.neki.server.engine.plan;

import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Option;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.Plan;
import dev.neki.server.engine.copy.CopyStatementPlan;
import dev.neki.server.engine.ddl.DdlPlan;
import dev.neki.server.engine.foreign.ddl.ForeignDdlPlan;
import dev.neki.server.engine.routine.BlockPlan;
import dev.neki.server.engine.routine.InterpretedPlan;
import java.util.Set;
import java.util.TreeSet;

/** A statement's own work, by the part of the engine that does it. */
public sealed interface Operation {
    Explanation explanation();

    /** A query or a write. */
    record Dml(Plan plan) implements Operation {
        @Override
        public Explanation explanation() {
            return plan.explanation();
        }
    }

    /**
     * A query or a write that uses the router's administrative views and functions.
     *
     * @param names those that it names in the schema {@code __neki}
     */
    record Admin(Statement statement, String sql, Set<String> names, Plan plan) implements Operation {
        @Override
        public Explanation explanation() {
            return Explanation.of("Administration", plan.explanation())
                    .with("Uses", String.join(", ", new TreeSet<>(names)));
        }
    }

    /** A SELECT of nothing but {@code set_config} calls. It runs as SET does if its parameters allow that. */
    record OnlySetConfig(ConstantCalls calls, StatementPlan otherwise) implements Operation {
        @Override
        public Explanation explanation() {
            return Explanation.of("Set Config", Explanation.of("Otherwise", otherwise.explanation()));
        }
    }

    /** EXPLAIN of a statement. */
    record Explaining(Explain explain, Statement statement, StatementPlan target) implements Operation {
        /** Whether it runs the statement. */
        public boolean analyzes() {
            return analyzes(explain);
        }

        static boolean analyzes(Explain explain) {
            return Option.find(explain.options(), "analyze")
                    .filter(Option::isOn)
                    .isPresent();
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Explain", target.explanation());
        }
    }

    /** DDL or maintenance. */
    record Ddl(DdlPlan plan) implements Operation {
        @Override
        public Explanation explanation() {
            return plan.explanation();
        }
    }

    /** DDL that concerns the connectors. */
    record ForeignDdl(ForeignDdlPlan plan) implements Operation {
        @Override
        public Explanation explanation() {
            return plan.explanation();
        }
    }

    /** DO or CALL. */
    record Block(BlockPlan plan) implements Operation {
        @Override
        public Explanation explanation() {
            return plan.explanation();
        }
    }

    /** A DO or a CALL that the router interprets. */
    record Interpreted(InterpretedPlan plan) implements Operation {
        @Override
        public Explanation explanation() {
            return plan.explanation();
        }
    }

    /** A CALL that runs on the shard of one argument, and is interpreted if that selects no single shard. */
    record KeyedBlock(BlockPlan.OnShardOfKey plan, InterpretedPlan otherwise) implements Operation {
        @Override
        public Explanation explanation() {
            return plan.explanation();
        }
    }

    /** COPY. */
    record Copying(CopyStatementPlan plan) implements Operation {
        @Override
        public Explanation explanation() {
            return plan.explanation();
        }
    }

    /** A statement about the session itself. */
    record Command(CommandPlan plan) implements Operation {
        @Override
        public Explanation explanation() {
            return plan.explanation();
        }
    }
}
