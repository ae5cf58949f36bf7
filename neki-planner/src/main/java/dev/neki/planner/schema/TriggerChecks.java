package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DUPLICATE_OBJECT;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;

import dev.neki.parser.ast.CreateTrigger;

/** Checks triggers against the copies that partitions have of their table's. */
final class TriggerChecks {
    private TriggerChecks() {}

    static void checkNew(RelationDraft table, CreateTrigger trigger) {
        rejectIf(
                table.cloned(TriggerDraft.class).anyMatch(copy -> copy.name.equals(trigger.name())),
                DUPLICATE_OBJECT,
                "trigger \"%s\" for relation \"%s\" is a copy of its partitioned table's",
                trigger.name(),
                table.name);
        if (table.isPartitioned() && trigger.forEachRow() && !trigger.replace()) {
            requireFree(table, trigger.name());
        }
    }

    /** A trigger with transition tables would see only some of a statement's rows. */
    static void checkChild(RelationDraft child, RelationDraft parent) {
        child.all(TriggerDraft.class)
                .forEach(own -> rejectIf(
                        own.entry().forEachRow() && own.entry().transitionTables(),
                        NOT_SUPPORTED,
                        "trigger \"%s\" prevents table \"%s\" from becoming a partition or a child",
                        own.name,
                        child.name));
        if (parent.isPartitioned()) {
            parent.all(TriggerDraft.class)
                    .filter(TriggerDraft::appliesToPartitions)
                    .forEach(copied -> requireFree(child, copied.name));
        }
    }

    private static void requireFree(RelationDraft table, String name) {
        table.family(false)
                .forEach(each -> rejectIf(
                        each.find(TriggerDraft.class, name).isPresent(),
                        DUPLICATE_OBJECT,
                        "trigger \"%s\" for relation \"%s\" already exists",
                        name,
                        each.name));
    }
}
