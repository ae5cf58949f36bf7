package dev.neki.server.engine.foreign.ddl;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.ForeignDataStatement;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Explanation;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.server.engine.ddl.DdlPlan;
import dev.neki.server.engine.routine.BlockPlan;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a statement runs that concerns the connectors: their servers, credentials, tables and estimates. */
public sealed interface ForeignDdlPlan {
    StatementEffects effects();

    Explanation explanation();

    /**
     * A statement that may hold credentials, which every shard runs without logging it.
     *
     * @param wrappers the connectors whose foreign-data wrappers must exist first
     */
    record Unlogged(String sql, String tag, List<String> wrappers) implements ForeignDdlPlan {
        @Override
        public StatementEffects effects() {
            return StatementEffects.of(StatementEffects.Flag.CHANGES_SCHEMA);
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Unlogged DDL on All Shards").with("Command", tag);
        }
    }

    /**
     * A DO block that makes servers or user mappings.
     *
     * @param credentials whether it may hold credentials
     */
    record InBlock(BlockPlan block, List<String> wrappers, boolean credentials) implements ForeignDdlPlan {
        @Override
        public StatementEffects effects() {
            return block.effects();
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Block With Foreign Servers");
        }
    }

    /** IMPORT FOREIGN SCHEMA from a connector, or the usual DDL if the server turns out to be of another wrapper. */
    record ImportSchema(ForeignDataStatement.ImportSchema request, DdlPlan otherwise) implements ForeignDdlPlan {
        @Override
        public StatementEffects effects() {
            return otherwise.effects();
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Import Foreign Schema", otherwise.explanation())
                    .with("Server", request.server());
        }
    }

    /** CREATE FOREIGN TABLE, after which the connector supplies the columns and the estimates. */
    record CreateForeignTable(DdlPlan create) implements ForeignDdlPlan {
        @Override
        public StatementEffects effects() {
            return create.effects();
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Describe by Connector", create.explanation());
        }
    }

    /**
     * ANALYZE of connectors' tables.
     *
     * @param others the plan for the other tables that it names, if there are any
     */
    record Analyze(List<Relation> tables, @Nullable DdlPlan others) implements ForeignDdlPlan {
        @Override
        public StatementEffects effects() {
            return StatementEffects.NONE;
        }

        @Override
        public Explanation explanation() {
            Explanation plan = Explanation.of("Estimate by Connector")
                    .with("Tables", tables.stream().map(Names::sql).collect(joining(", ")));
            return others == null ? plan : plan.withChild(others.explanation());
        }
    }
}
