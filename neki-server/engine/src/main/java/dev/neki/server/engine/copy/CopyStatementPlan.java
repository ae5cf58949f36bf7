package dev.neki.server.engine.copy;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.write.CopyPlan;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.topology.ShardId;

/** How one COPY statement runs. {@link CopyStatementPlanner} makes it, and {@link CopyRunner} runs it. */
public sealed interface CopyStatementPlan {
    default StatementEffects effects() {
        return StatementEffects.NONE;
    }

    Explanation explanation();

    /** Whether it sends rows to several shards, as {@code __neki.fanout} counts that. */
    default boolean spreadsRows() {
        return false;
    }

    /** COPY FROM into a table or a view, whose rows go where the planner's plan says. */
    record Into(Copy copy, String sql, CopyTarget target, CopyPlan rows) implements CopyStatementPlan {
        /** Whether one shard takes all rows as they are. */
        boolean needsOneShard() {
            return rows.placement().shards().size() == 1 && rows.fills().isEmpty();
        }

        @Override
        public StatementEffects effects() {
            return StatementEffects.ofCode(
                            rows.effects().changesSession(), rows.effects().needs())
                    .on(rows.placement().shards());
        }

        @Override
        public boolean spreadsRows() {
            return target.isSharded();
        }

        @Override
        public Explanation explanation() {
            Explanation plan = Explanation.of(spreadsRows() ? "Copy In by Shard Key" : "Copy In")
                    .with("Table", target.sql())
                    .with(
                            "Shards",
                            rows.placement().shards().stream()
                                    .map(ShardId::name)
                                    .collect(joining(", ")));
            return rows.fills().isEmpty()
                    ? plan
                    : plan.with(
                            "Router Supplies",
                            rows.fills().stream()
                                    .map(fill -> fill.column().name())
                                    .collect(joining(", ")));
        }
    }

    /** COPY FROM STDIN whose triggers need the router. It reads all rows, and inserts them in one statement. */
    record ByInsert(Copy copy, CopyTarget target) implements CopyStatementPlan {
        @Override
        public boolean spreadsRows() {
            return target.isSharded();
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Copy In by Insert").with("Table", target.sql());
        }
    }

    /** COPY FROM whose data only Postgres can read, or whose condition only the router can test. See {@link StagedLoad}. */
    record Staged(Copy copy, CopyTarget target) implements CopyStatementPlan {
        @Override
        public boolean spreadsRows() {
            return target.isSharded();
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Copy In by Temporary Table").with("Table", target.sql());
        }
    }

    /** COPY TO of a table whose rows the authoritative shard has. It writes them, unless they need another encoding. */
    record OutOfAuthoritative(Copy copy, String sql, CopyTarget target) implements CopyStatementPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Copy Out on Authoritative Shard").with("Table", target.sql());
        }
    }

    /** COPY TO of a query, or of a table on several shards. The router runs the query. */
    record OutOfQuery(Copy copy, String sql, Statement query) implements CopyStatementPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Copy Out").with("Query", query.toSql());
        }
    }

    /** COPY TO a file or a program on the server, of a query that the authoritative shard runs alone. */
    record OutOnServer(Copy copy, String sql, Statement query) implements CopyStatementPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Copy Out on Authoritative Shard").with("Query", query.toSql());
        }
    }

    /** A statement that cannot be right. The authoritative shard gets it, so that the error is Postgres's own. */
    record Invalid(String sql) implements CopyStatementPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Rejected by Postgres").with("SQL", sql);
        }
    }
}
