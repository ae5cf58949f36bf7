package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableRef;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.server.engine.placement.RawAccess;
import dev.neki.server.engine.trigger.EventTriggers;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Adds columns in the steps that {@link ColumnFillPlanner} has worked out. */
record ColumnFills(DdlPlan.AddFilledColumns plan, ExecutionContext context) {
    private static final String INTEGRITY_VIOLATION = "23";

    /** Returns the command tag. */
    String run() {
        Catalog before = context.schema().catalog();
        alter(plan.with(plan.first().stream().map(this::withConstantDefault).toList()));
        if (!plan.first().isEmpty()) {
            EventTriggers.silence(context);
        }
        byTable(plan.defaults(), TableAction.AlterColumn::name, before)
                .forEach((table, actions) ->
                        alter(new AlterTable(plan.statement().kind(), false, table, List.copyOf(actions))));
        Broadcast shards = new Broadcast(context);
        for (String column : plan.numbered()) {
            Catalog catalog = context.schema().catalog();
            int sequence = catalog.relation(plan.table().oid())
                    .column(column)
                    .orElseThrow()
                    .sequence();
            shards.helper(List.of(shards.authoritative()), "restart_sequence", Names.sql(catalog.relation(sequence)));
            context.changeSchema();
        }
        if (!plan.filled().isEmpty()) {
            // Postgres fills the column by rewriting the table, of which its change stream has nothing.
            StreamMarks.whileMoving(
                    context, plan.table(), () -> fill(byTable(plan.filled(), Function.identity(), before), shards));
        }
        alter(plan.with(plan.last()));
        return "ALTER TABLE";
    }

    /**
     * Sorts work on the new columns by the tables that need it. An inheritance child that already had such a column keeps its values
     * and its default, so the other tables are then named one by one.
     */
    private <T> Map<TableRef, List<T>> byTable(List<T> work, Function<T, String> columnOf, Catalog before) {
        List<Relation> family = context.schema()
                .catalog()
                .withDescendants(
                        context.schema().catalog().relation(plan.table().oid()));
        Map<TableRef, List<T>> sorted = new LinkedHashMap<>();
        for (T item : work) {
            List<Relation> gaining = family.stream()
                    .filter(table -> hasGained(table, columnOf.apply(item), before))
                    .toList();
            List<TableRef> targets = gaining.size() == family.size()
                    ? List.of(Names.reference(plan.table()))
                    : gaining.stream()
                            .map(table -> Names.reference(table).withOnly(true))
                            .toList();
            targets.forEach(table ->
                    sorted.computeIfAbsent(table, absent -> new ArrayList<>()).add(item));
        }
        return sorted;
    }

    private static boolean hasGained(Relation table, String column, Catalog before) {
        return !table.column(column)
                .map(Attribute::number)
                .equals(before.relation(table.oid()).column(column).map(Attribute::number));
    }

    private void fill(Map<TableRef, List<String>> columns, Broadcast shards) {
        String table = Names.sql(plan.table());
        shards.helper(shards.all(), "silence_triggers", table, "true");
        columns.forEach((target, names) -> RawAccess.withoutRowSecurity(context, () -> update(target, names)));
        shards.helper(shards.all(), "silence_triggers", table, "false");
    }

    private String update(TableRef target, List<String> columns) {
        try {
            return context.execute(
                            DdlPlan.AddFilledColumns.fill(target, columns),
                            Bindings.NONE,
                            context.frame().part())
                    .complete();
        } catch (PostgresException failure) {
            throw onlyStopsAnUpdate(failure.diagnostic())
                    ? PostgresException.unsupported(
                            "the router fills a new column with an UPDATE, which has failed: " + failure.getMessage(),
                            "Mend the rows or the table first, or add the column without a default.")
                    : failure;
        }
    }

    /**
     * Whether Postgres's rewrite of the table would not meet this error: that of an older NOT VALID constraint, or of a published table
     * without a replica identity. The new columns get their constraints after the fill, and an error of their domains names no table.
     */
    private static boolean onlyStopsAnUpdate(Diagnostic error) {
        return (error.sqlState().startsWith(INTEGRITY_VIOLATION) && error.field(Diagnostic.Field.TABLE) != null)
                || "CheckCmdReplicaIdentity".equals(error.field(Diagnostic.Field.ROUTINE));
    }

    private TableAction withConstantDefault(TableAction action) {
        if (!(action instanceof TableAction.AddColumn add)) {
            return action;
        }
        Expression value = plan.constants().get(add.column().name());
        if (value == null) {
            return action;
        }
        ConstraintBody constant = new ConstraintBody.Default(evaluate(value));
        List<Constraint> constraints = add.column().constraints().stream()
                .map(own -> own.body() instanceof ConstraintBody.Default
                        ? new Constraint(own.name(), constant, own.attributes(), own.position())
                        : own)
                .toList();
        return new TableAction.AddColumn(add.ifNotExists(), add.column().withConstraints(constraints));
    }

    private Literal evaluate(Expression value) {
        Select select = Select.of(List.of(new SelectItem(value, null)), List.of(), null);
        ShardResult result = RawAccess.withExactText(
                context,
                () -> StatementRuns.collect(
                        context.execute(select, Bindings.NONE, context.frame().part())));
        String text = result.text().getFirst().getFirst();
        return text == null ? Literal.NULL : Literal.of(text);
    }

    private void alter(AlterTable part) {
        if (!part.actions().isEmpty()) {
            new SchemaEditor(context)
                    .edit(
                            List.of(part),
                            keys -> new Broadcast(context)
                                    .everywhere(keys.adapt(part).orElse(part.toSql()), Trait.WRITES));
        }
    }
}
