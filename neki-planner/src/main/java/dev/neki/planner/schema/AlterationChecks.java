package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.INVALID_TABLE_DEFINITION;
import static dev.neki.planner.check.Rejections.NOT_IN_PREREQUISITE_STATE;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.UNDEFINED_OBJECT;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.TableAction;
import dev.neki.planner.plan.BindException;

/**
 * Checks one action of ALTER TABLE against the table as the actions before it have left it.
 *
 * @param only whether the statement leaves out the table's partitions and children
 */
record AlterationChecks(RelationDraft table, boolean only) {
    void check(TableAction action) {
        rejectIf(!takes(action), WRONG_OBJECT_TYPE, "%s cannot be performed on %s", action.toSql(), table.describe());
        InheritanceChecks inheritance = new InheritanceChecks(table.database);
        switch (action) {
            case TableAction.AddColumn add -> {
                rejectIf(
                        table.partition || table.isTyped(),
                        WRONG_OBJECT_TYPE,
                        "cannot add column to a partition or a typed table");
                rejectIf(
                        only
                                && !table.children.isEmpty()
                                && table.findColumn(add.column().name()).isEmpty(),
                        INVALID_TABLE_DEFINITION,
                        "column must be added to child tables too");
                add.column().constraints().stream()
                        .filter(constraint ->
                                table.findColumn(add.column().name()).isEmpty())
                        .forEach(constraint -> ConstraintReader.requireRoom(table, constraint));
            }
            case TableAction.DropColumn drop ->
                table.findColumn(drop.name()).ifPresent(column -> {
                    new ColumnChecks(table, only).requireOwn(column, "drop");
                    rejectIf(
                            only && table.isPartitioned() && !table.children.isEmpty(),
                            INVALID_TABLE_DEFINITION,
                            "cannot drop column from only the partitioned table when partitions exist");
                });
            case TableAction.AlterColumn(String name, ColumnChange change) ->
                new ColumnChecks(table, only).check(table.column(name), change);
            case TableAction.AddConstraint add -> check(add.constraint());
            case TableAction.DropConstraint drop -> inheritance.checkDrop(table, drop.name());
            case TableAction.ValidateConstraint validate -> {
                TableAlterations.requireConstraint(table, validate.name());
                rejectIf(
                        table.find(IndexDraft.class, validate.name()).isPresent(),
                        WRONG_OBJECT_TYPE,
                        "cannot validate constraint \"%s\"",
                        validate.name());
            }
            case TableAction.AlterConstraint alter -> {
                TableAlterations.requireConstraint(table, alter.name());
                rejectIf(
                        table.findConstraint(alter.name())
                                .filter(found -> !(found instanceof ForeignKeyDraft))
                                .isPresent(),
                        WRONG_OBJECT_TYPE,
                        "constraint \"%s\" is not a foreign key constraint",
                        alter.name());
            }
            case TableAction.FireTrigger fire
            when !table.partition && !fire.name().startsWith("RI_ConstraintTrigger") ->
                part(TriggerDraft.class, "trigger", fire.name());
            case TableAction.FireRule fire -> part(RuleDraft.class, "rule", fire.name());
            case TableAction.ClusterOn cluster -> {
                part(IndexDraft.class, "index", cluster.index());
                rejectIf(table.isPartitioned(), NOT_SUPPORTED, "cannot mark index clustered in partitioned table");
            }
            case TableAction.Toggle toggle ->
                rejectIf(
                        toggle.kind() == TableAction.Toggle.Kind.SET_WITHOUT_CLUSTER && table.isPartitioned(),
                        NOT_SUPPORTED,
                        "cannot mark index clustered in partitioned table");
            case TableAction.ReplicaIdentityIndex identity -> {
                IndexDraft index = part(IndexDraft.class, "index", identity.index());
                rejectIf(
                        !index.unique || index.columns().stream().anyMatch(column -> column.notNull == null),
                        WRONG_OBJECT_TYPE,
                        "index \"%s\" cannot be used as replica identity: it must be unique, and its columns NOT NULL",
                        index.name);
            }
            case TableAction.SetAccessMethod set
            when set.method() != null ->
                new ObjectChecks(table.database).require(ObjectKind.ACCESS_METHOD, set.method());
            case TableAction.Inherit inherit
            when inherit.inherit() ->
                inheritance.checkInherit(
                        table, table.database.relation(inherit.parent().name()));
            case TableAction.Inherit leave ->
                inheritance.requireChild(
                        table, table.database.relation(leave.parent().name()));
            case TableAction.AttachPartition attach
            when attach.bound() != null -> {
                RelationDraft partition =
                        table.database.relation(attach.partition().name());
                new PartitionChecks(table.database)
                        .checkBound(
                                table, partition.name, attach.bound(), () -> inheritance.checkAttach(partition, table));
            }
            case TableAction.DetachPartition detach -> {
                PartitionChecks.requirePartitioned(table);
                inheritance.requireChild(
                        table.database.relation(detach.partition().name()), table);
            }
            default -> {}
        }
    }

    static void checkOnIndex(IndexDraft index, TableAction action) {
        rejectIf(
                action instanceof TableAction.AddColumn
                        || action instanceof TableAction.DropColumn
                        || action instanceof TableAction.AddConstraint
                        || (action instanceof TableAction.AlterColumn(String name, ColumnChange change)
                                && !(change instanceof ColumnChange.SetStatistics)),
                WRONG_OBJECT_TYPE,
                "%s cannot be performed on index %s",
                action.toSql(),
                index.name);
    }

    private boolean takes(TableAction action) {
        boolean general = action instanceof TableAction.SetOwner || action instanceof TableAction.SetParameters;
        return switch (table.kind) {
            case VIEW ->
                general
                        || (action instanceof TableAction.AlterColumn(String name, ColumnChange change)
                                && (change instanceof ColumnChange.SetDefault
                                        || change instanceof ColumnChange.AddIdentity
                                        || change instanceof ColumnChange.AlterIdentity
                                        || change instanceof ColumnChange.DropIdentity));
            case MATERIALIZED_VIEW, SEQUENCE ->
                !(action instanceof TableAction.AddColumn
                        || action instanceof TableAction.DropColumn
                        || action instanceof TableAction.AddConstraint
                        || action instanceof TableAction.AlterColumn(String name, ColumnChange.SetType type));
            case COMPOSITE_TYPE -> false;
            case TABLE, PARTITIONED_TABLE, FOREIGN_TABLE, CONNECTOR_TABLE -> true;
        };
    }

    private void check(Constraint constraint) {
        if (constraint.body() instanceof ConstraintBody.KeyUsingIndex key) {
            IndexDraft index = part(IndexDraft.class, "index", key.index());
            rejectIf(
                    index.constraint,
                    NOT_IN_PREREQUISITE_STATE,
                    "index \"%s\" is already associated with a constraint",
                    index.name);
            rejectIf(
                    !index.unique || !index.entry().isPlain(),
                    WRONG_OBJECT_TYPE,
                    "\"%s\" is not a unique index of plain columns over all rows",
                    index.name);
            rejectIf(
                    key.primary() && table.primaryKey().isPresent(),
                    INVALID_TABLE_DEFINITION,
                    "multiple primary keys for table \"%s\" are not allowed",
                    table.name);
        }
        rejectIf(
                constraint.body() instanceof ConstraintBody.Check
                        && only
                        && !table.children.isEmpty()
                        && !constraint.attributes().contains(Constraint.Attribute.NO_INHERIT)
                        && (constraint.name() == null
                                || table.findConstraint(constraint.name()).isEmpty()),
                INVALID_TABLE_DEFINITION,
                "constraint must be added to child tables too");
    }

    private <T extends TablePart> T part(Class<T> kind, String noun, String name) {
        return table.find(kind, name)
                .orElseThrow(() -> new BindException(
                        UNDEFINED_OBJECT, noun + " \"" + name + "\" for table \"" + table.name + "\" does not exist"));
    }
}
