package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.TableAction;
import dev.neki.planner.catalog.Catalog;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.server.engine.placement.RawAccess;
import dev.neki.server.engine.trigger.EventTriggers;
import java.util.List;

/** Adds columns in the steps that {@link ColumnFillPlanner} has worked out. */
record ColumnFills(DdlPlan.AddFilledColumns plan, ExecutionContext context) {
    /** Returns the command tag. */
    String run() {
        alter(plan.first().stream().map(this::withConstantDefault).toList());
        if (!plan.first().isEmpty()) {
            EventTriggers.silence(context);
        }
        alter(plan.defaults());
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
            StreamMarks.whileMoving(context, plan.table(), () -> fill(shards));
        }
        alter(plan.last());
        return "ALTER TABLE";
    }

    private void fill(Broadcast shards) {
        String table = Names.sql(plan.table());
        shards.helper(shards.all(), "silence_triggers", table, "true");
        RawAccess.withoutRowSecurity(
                context,
                () -> context.execute(
                                plan.fill(), Bindings.NONE, context.frame().part())
                        .complete());
        shards.helper(shards.all(), "silence_triggers", table, "false");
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

    private void alter(List<TableAction> actions) {
        if (!actions.isEmpty()) {
            AlterTable part = plan.with(actions);
            new SchemaEditor(context)
                    .edit(
                            List.of(part),
                            keys -> new Broadcast(context)
                                    .everywhere(keys.adapt(part).orElse(part.toSql()), Trait.WRITES));
        }
    }
}
