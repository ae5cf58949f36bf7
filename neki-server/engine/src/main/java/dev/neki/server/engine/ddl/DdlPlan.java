package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Assignment;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.DatabaseStatement;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Truncate;
import dev.neki.parser.ast.Update;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.Route;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.server.engine.role.PoolRefresh;
import dev.neki.server.engine.role.RoleChange;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How one DDL or maintenance statement runs. {@link DdlPlanner} makes it, and {@link DdlRunner} runs it. */
public sealed interface DdlPlan {
    StatementEffects effects();

    Explanation explanation();

    /**
     * The usual way: the authoritative shard runs the statement, and then all others do, in the client's transaction.
     *
     * @param sql the text for the shards
     * @param verbatim whether that is the client's own text, so that the positions in errors hold
     * @param authoritativeOnly whether it concerns nothing that the other shards have
     * @param renamedDatabase a database whose clients and pooled connections must leave first
     */
    record Define(
            Statement statement,
            String sql,
            boolean verbatim,
            boolean authoritativeOnly,
            @Nullable String renamedDatabase)
            implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return onlyEmptiesTables() ? StatementEffects.NONE : effectsOf(statement);
        }

        /** Restarting a sequence is a change of the schema, by which routers learn to drop the values that they have reserved. */
        boolean onlyEmptiesTables() {
            return statement instanceof Truncate truncate && !truncate.restartIdentity();
        }

        @Override
        public Explanation explanation() {
            Explanation plan = Explanation.of(authoritativeOnly ? "DDL on Authoritative Shard" : "DDL on All Shards");
            return Passwords.areIn(statement)
                    ? plan.with("Password", "one verifier for all shards")
                    : plan.with("SQL", sql);
        }
    }

    /**
     * The authoritative shard alone runs the client's text, and nothing needs to follow on the others.
     *
     * @param outsideTransaction whether it cannot run in a transaction block
     */
    record OnAuthoritative(String sql, boolean outsideTransaction, StatementEffects effects) implements DdlPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Utility on Authoritative Shard").with("SQL", sql);
        }
    }

    /** Computes some expressions once, and then plans and runs the statement with constants in their place. */
    record WithConstants(Statement statement, List<Expression> expressions) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return StatementEffects.NONE;
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("DDL with Constants")
                    .with("SQL", statement.toSql())
                    .with(
                            "Computed Once",
                            expressions.stream().map(Expression::toSql).collect(Collectors.joining(", ")));
        }
    }

    /** Computes some USING expressions for a table's rows, and then plans and runs the statement with look-ups in their place. */
    record WithConversions(AlterTable statement, Relation table, List<Expression> expressions) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return StatementEffects.NONE;
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("DDL with Conversions")
                    .with("SQL", statement.toSql())
                    .with(
                            "Computed for Each Row",
                            expressions.stream().map(Expression::toSql).collect(Collectors.joining(", ")));
        }
    }

    /** A statement that makes or attaches a partition, with bounds that the router computes first. */
    record DefineWithBounds(Statement statement, List<Expression> bounds) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return with(statement).effects();
        }

        @Override
        public Explanation explanation() {
            return with(statement)
                    .explanation()
                    .with(
                            "Computed Once",
                            bounds.stream().map(Expression::toSql).collect(Collectors.joining(", ")));
        }

        /** Returns the plan for the statement once its bounds are constants. */
        Define with(Statement computed) {
            return new Define(computed, computed.toSql(), false, false, null);
        }
    }

    /** Parts that run one after another: a DROP or a TRUNCATE of both temporary and lasting objects. */
    record InParts(List<DdlPlan> parts) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return parts.stream().map(DdlPlan::effects).reduce(StatementEffects.NONE, StatementEffects::and);
        }

        @Override
        public Explanation explanation() {
            return new Explanation(
                    "In Parts",
                    Map.of(),
                    parts.stream().map(DdlPlan::explanation).toList());
        }
    }

    /**
     * An ALTER TABLE that adds columns whose values the shards cannot each compute; see {@link ColumnFillPlanner}.
     *
     * @param first the statement's own actions, with those columns bare
     * @param constants for each column whose default is computed once, the expression to compute
     * @param defaults the actions that then give the columns their real defaults
     * @param numbered the serial and identity columns, whose sequences start again before the fill
     * @param filled the columns that an UPDATE fills
     * @param last the constraints of those columns, and the actions that Postgres runs after it has added columns
     */
    record AddFilledColumns(
            AlterTable statement,
            Relation table,
            List<TableAction> first,
            Map<String, Expression> constants,
            List<TableAction.AlterColumn> defaults,
            List<String> numbered,
            List<String> filled,
            List<TableAction> last)
            implements DdlPlan {
        /** Returns the statement with only these actions. */
        AlterTable with(List<TableAction> actions) {
            return new AlterTable(statement.kind(), statement.ifExists(), statement.table(), actions);
        }

        /** Returns the UPDATE that fills some columns. */
        static Update fill(TableRef target, List<String> columns) {
            List<Assignment> assignments = columns.stream()
                    .map(column -> Assignment.of(column, new DefaultValue(Position.NONE)))
                    .toList();
            return new Update(null, target, assignments, List.of(), null, null);
        }

        @Override
        public StatementEffects effects() {
            return StatementEffects.of(StatementEffects.Flag.CHANGES_SCHEMA);
        }

        @Override
        public Explanation explanation() {
            List<Explanation> steps = new ArrayList<>();
            constants.forEach((column, value) ->
                    steps.add(Explanation.of("Compute Default Once").with(column, value.toSql())));
            explain(first, steps);
            explain(List.copyOf(defaults), steps);
            if (!filled.isEmpty()) {
                steps.add(Explanation.of("Fill")
                        .with("SQL", fill(Names.reference(table), filled).toSql()));
            }
            explain(last, steps);
            return new Explanation("Add Columns", Map.of(), steps);
        }

        private void explain(List<TableAction> actions, List<Explanation> steps) {
            if (!actions.isEmpty()) {
                steps.add(Explanation.of("DDL on All Shards")
                        .with("SQL", with(actions).toSql()));
            }
        }
    }

    /** A CREATE TABLE AS or a materialized view that the only shard runs by itself, with the client's parameters. */
    record CreateOnOnlyShard(String sql, boolean temporary) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return effectsOfCreating(temporary);
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("DDL on Authoritative Shard").with("SQL", sql);
        }
    }

    /** A table or a materialized view that is made empty, and then filled by an INSERT that the router plans. */
    record CreateAndInsert(CreateTableAs create, boolean temporary) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return effectsOfCreating(temporary);
        }

        @Override
        public Explanation explanation() {
            Explanation plan = Explanation.of("Create From Query")
                    .with("Table", create.table().name().toSql());
            return create.withData() ? plan.with("Insert From", create.source().toSql()) : plan;
        }
    }

    /**
     * A table made from a query of the catalog. The authoritative shard fills it as it creates it, since a later INSERT would find the
     * new table in the catalog. The other shards get it empty.
     */
    record CreateFromCatalog(CreateTableAs create, boolean temporary, Route query) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return effectsOfCreating(temporary);
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Create From Catalog")
                    .with("Table", create.table().name().toSql())
                    .withChild(query.explanation());
        }
    }

    /** A materialized view over several shards, which is emptied and then filled by an INSERT that the router plans. */
    record RefreshByInsert(MaintenanceStatement.RefreshMaterializedView refresh, Relation view) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return StatementEffects.of(StatementEffects.Flag.CHANGES_SCHEMA);
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Refresh From Query").with("View", Names.sql(view));
        }
    }

    /** CREATE INDEX CONCURRENTLY, shard by shard and outside any transaction. */
    record CreateIndexConcurrently(CreateIndex index, String sql) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return StatementEffects.of(StatementEffects.Flag.CHANGES_SCHEMA_CONCURRENTLY);
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Create Index Concurrently").with("SQL", sql);
        }
    }

    /** DROP INDEX CONCURRENTLY, likewise. */
    record DropIndexConcurrently(ObjectStatement.Drop drop, String sql) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return StatementEffects.of(StatementEffects.Flag.CHANGES_SCHEMA_CONCURRENTLY);
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Drop Index Concurrently").with("SQL", sql);
        }
    }

    /** A statement about a database or a tablespace that no transaction can hold; see {@link Databases}. */
    record OnEachServer(DatabaseStatement statement, String sql) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return StatementEffects.NONE;
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("On Each Server").with("SQL", sql);
        }
    }

    /**
     * LOCK TABLE.
     *
     * @param onOthers the statement without its temporary tables, or null if the other shards have nothing to lock
     */
    record LockTables(String sql, @Nullable String onOthers) implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return StatementEffects.NONE;
        }

        @Override
        public Explanation explanation() {
            Explanation plan = Explanation.of("Lock").with("Authoritative Shard", sql);
            return onOthers == null ? plan : plan.with("Other Shards", onOthers);
        }
    }

    /**
     * VACUUM, ANALYZE, REINDEX and their kin, on every shard.
     *
     * @param onOthers the statement without its temporary tables
     */
    record Maintain(MaintenanceStatement statement, String sql, String onOthers, boolean outsideTransaction)
            implements DdlPlan {
        @Override
        public StatementEffects effects() {
            return StatementEffects.NONE;
        }

        @Override
        public Explanation explanation() {
            Explanation plan = Explanation.of("Maintenance on All Shards").with("SQL", sql);
            return onOthers.equals(sql) ? plan : plan.with("Other Shards", onOthers);
        }
    }

    /** Returns the effects of a statement that changes lasting objects. */
    private static StatementEffects effectsOf(Statement statement) {
        Set<StatementEffects.Flag> flags = EnumSet.of(StatementEffects.Flag.CHANGES_SCHEMA);
        if (RoleChange.follows(statement)) {
            flags.add(StatementEffects.Flag.CHANGES_ROLES);
        }
        if (PoolRefresh.follows(statement)) {
            flags.add(StatementEffects.Flag.CHANGES_CONNECTION_DEFAULTS);
        }
        return StatementEffects.of(flags.toArray(StatementEffects.Flag[]::new));
    }

    private static StatementEffects effectsOfCreating(boolean temporary) {
        return StatementEffects.of(
                temporary ? StatementEffects.Flag.CHANGES_TEMPORARY_OBJECTS : StatementEffects.Flag.CHANGES_SCHEMA);
    }
}
