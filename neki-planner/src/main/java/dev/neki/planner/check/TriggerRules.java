package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.DUPLICATE_COLUMN;
import static dev.neki.planner.check.Rejections.INVALID_OBJECT_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.UNDEFINED_FUNCTION;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.CreateTrigger.Event;
import dev.neki.parser.ast.CreateTrigger.Timing;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Relation;
import java.util.List;

/** Checks that a trigger fits its table, and its function, transition tables and condition. */
record TriggerRules(Binder binder, CatalogNames names, CreateTrigger trigger) {
    void check() {
        Relation table = names.relation(trigger.table().name());
        checkKind(table);
        rejectIf(
                trigger.forEachRow() && on(Event.TRUNCATE),
                NOT_SUPPORTED,
                "TRUNCATE FOR EACH ROW triggers are not supported");
        rejectIf(
                trigger.timing() == Timing.INSTEAD_OF
                        && (!trigger.forEachRow()
                                || trigger.when() != null
                                || !trigger.columns().isEmpty()),
                NOT_SUPPORTED,
                "INSTEAD OF triggers must be FOR EACH ROW, and cannot have WHEN conditions or column lists");
        trigger.transitions().forEach(transition -> check(transition, table));
        if (trigger.when() != null) {
            checkCondition(trigger.when());
        }
        checkFunction();
        Rejections.rejectRepeats(trigger.columns(), DUPLICATE_COLUMN, "column");
    }

    private void checkKind(Relation table) {
        boolean instead = trigger.timing() == Timing.INSTEAD_OF;
        boolean fits = switch (table.kind()) {
            case TABLE, PARTITIONED_TABLE -> !instead;
            case VIEW ->
                (instead || !trigger.forEachRow())
                        && !on(Event.TRUNCATE)
                        && trigger.transitions().isEmpty();
            case FOREIGN_TABLE, CONNECTOR_TABLE ->
                !instead && !trigger.constraint() && trigger.transitions().isEmpty();
            case MATERIALIZED_VIEW, SEQUENCE, COMPOSITE_TYPE -> false;
        };
        rejectIf(
                !fits,
                WRONG_OBJECT_TYPE,
                "\"%s\" is a %s, which cannot have this kind of trigger",
                table.name(),
                Rejections.words(table.kind()));
    }

    private void check(CreateTrigger.Transition transition, Relation table) {
        rejectIf(
                !transition.isTable(), NOT_SUPPORTED, "ROW variable naming in the REFERENCING clause is not supported");
        rejectIf(
                trigger.forEachRow()
                        && (table.kind() == Relation.Kind.PARTITIONED_TABLE
                                || !table.parents().isEmpty()),
                NOT_SUPPORTED,
                "ROW triggers with transition tables are not supported on partitioned tables, partitions or inheritance children");
        rejectIf(
                trigger.timing() != Timing.AFTER,
                INVALID_OBJECT_DEFINITION,
                "transition table name can only be specified for an AFTER trigger");
        rejectIf(
                on(Event.TRUNCATE)
                        || trigger.events().size() > 1
                        || !trigger.columns().isEmpty(),
                NOT_SUPPORTED,
                "transition tables cannot be specified for triggers with TRUNCATE, a column list or more than one event");
        rejectIf(
                on(transition.isNew() ? Event.DELETE : Event.INSERT),
                INVALID_OBJECT_DEFINITION,
                "%s TABLE cannot be specified for a trigger on %s",
                transition.isNew() ? "NEW" : "OLD",
                trigger.events().getFirst());
    }

    private void checkCondition(Expression condition) {
        rejectIf(
                !Trees.findAll(condition, Query.class).isEmpty(),
                NOT_SUPPORTED,
                "cannot use subquery in trigger WHEN condition");
        List<FromItem> rows = List.of(
                trigger.table().withAlias(Alias.of("old")), trigger.table().withAlias(Alias.of("new")));
        Select test = Select.of(List.of(), rows, condition);
        new StatementRules(binder).check(test, binder.bind(test, List.of()));
        for (ColumnRef column : Trees.findAll(condition, ColumnRef.class)) {
            boolean isNew = column.names().getFirst().equals("new");
            rejectIf(
                    !trigger.forEachRow(),
                    INVALID_OBJECT_DEFINITION,
                    "statement trigger's WHEN condition cannot reference column values");
            rejectIf(
                    isNew && on(Event.DELETE),
                    INVALID_OBJECT_DEFINITION,
                    "DELETE trigger's WHEN condition cannot reference NEW values");
            rejectIf(
                    !isNew && on(Event.INSERT),
                    INVALID_OBJECT_DEFINITION,
                    "INSERT trigger's WHEN condition cannot reference OLD values");
            rejectIf(
                    isNew
                            && trigger.timing() == Timing.BEFORE
                            && ColumnRules.SYSTEM_COLUMNS.contains(
                                    column.names().getLast()),
                    NOT_SUPPORTED,
                    "BEFORE trigger's WHEN condition cannot reference NEW system columns");
        }
    }

    private void checkFunction() {
        List<PgFunction> candidates = names.functions(trigger.function()).stream()
                .filter(function -> function.kind() == PgFunction.Kind.FUNCTION
                        && function.argumentTypes().isEmpty())
                .toList();
        rejectIf(candidates.isEmpty(), UNDEFINED_FUNCTION, "function %s() does not exist", trigger.function());
        rejectIf(
                candidates.stream()
                        .noneMatch(function ->
                                names.catalog().type(function.result()).name().equals("trigger")),
                INVALID_OBJECT_DEFINITION,
                "function %s must return type trigger",
                trigger.function());
    }

    private boolean on(Event event) {
        return trigger.events().contains(event);
    }
}
