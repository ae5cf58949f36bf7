package dev.neki.planner.schema;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.Definition;
import dev.neki.parser.ast.Firing;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.SequenceOption;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableColumn;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Applies ALTER TABLE, and the same actions on views, indexes and composite types. */
record TableAlterations(DatabaseDraft database) {
    void apply(AlterTable statement) {
        QualifiedName name = statement.table().name();
        DraftObject found = database.findRelationOrIndex(name).orElse(null);
        if (found instanceof IndexDraft index) {
            statement.actions().forEach(action -> alter(index, action));
        } else if ((found != null || !statement.ifExists()) && !database.relation(name).omitted) {
            RelationDraft table = database.relation(name);
            // Postgres runs the actions in passes, whatever their order.
            List<TableAction> actions = new ArrayList<>(statement.actions());
            actions.sort(Comparator.comparingInt(TableAlterations::pass));
            actions.forEach(action -> alter(table, action, statement.table().only()));
        }
    }

    void addColumn(RelationDraft table, TableColumn column) {
        table.requireNoColumn(column.name());
        new TableReader(database).addColumn(table, column);
        ColumnDraft added = table.column(column.name());
        List<RelationDraft> children = table.family(false).stream().skip(1).toList();
        children.forEach(child -> new TableReader(database).inherit(child, added));
        column.constraints().forEach(each -> constraints().add(table, each, column.name(), false));
        children.forEach(child -> new TableReader(database).inherit(child, added));
    }

    /** A child keeps a column that it also declares itself, or inherits from another parent. */
    void dropColumn(RelationDraft table, String name, boolean only, boolean cascade) {
        DraftObject.drop(List.of(table.column(name)), cascade);
        for (RelationDraft child : List.copyOf(table.children)) {
            ColumnDraft column = child.findColumn(name).orElse(null);
            if (column != null && only) {
                column.local = true;
            } else if (column != null && !column.local && !child.inherits(name)) {
                dropColumn(child, name, false, cascade);
            }
        }
    }

    void setType(RelationDraft table, String name, SqlType type) {
        for (RelationDraft each : table.family(false)) {
            ColumnDraft column = each.column(name);
            if (column.dependents().stream()
                    .anyMatch(dependent -> (dependent instanceof RelationDraft view && view.query != null)
                            || dependent instanceof RuleDraft)) {
                throw new BindException(
                        BindException.NOT_SUPPORTED, "cannot alter type of a column used by a view or rule");
            }
            column.setType(type);
            if (column.identity != Attribute.Identity.NONE && each.equals(table)) {
                new SequenceReader(database)
                        .alterIdentity(
                                column,
                                List.of(SequenceParameters.as(database.catalog().type(type.oid()))));
            }
            each.changed();
        }
    }

    static void setOptions(RelationDraft table, List<Definition> options, boolean reset) {
        for (Definition option : options) {
            if (reset) {
                table.options.remove(option.name());
            } else {
                table.options.put(option.name(), option.text());
            }
        }
    }

    private static int pass(TableAction action) {
        return switch (action) {
            case TableAction.DropColumn drop -> 0;
            case TableAction.DropConstraint drop -> 0;
            case TableAction.AlterColumn(String name, ColumnChange.SetDefault set) when set.value() == null -> 0;
            case TableAction.AlterColumn(String name, ColumnChange.SetNotNull set) -> set.notNull() ? 3 : 0;
            case TableAction.AlterColumn(String name, ColumnChange.DropIdentity drop) -> 0;
            case TableAction.AlterColumn(String name, ColumnChange.DropExpression drop) -> 0;
            case TableAction.AlterColumn(String name, ColumnChange.SetType set) -> 1;
            case TableAction.AddColumn add -> 2;
            case TableAction.AddConstraint add -> ConstraintReader.isForeignKey(add.constraint()) ? 4 : 3;
            case TableAction.AlterColumn(String name, ColumnChange.SetDefault set) -> 4;
            case TableAction.AlterColumn(String name, ColumnChange.AddIdentity add) -> 4;
            default -> 5;
        };
    }

    private void alter(IndexDraft index, TableAction action) {
        if (database.isChecking()) {
            AlterationChecks.checkOnIndex(index, action);
        }
        if (action instanceof TableAction.AttachPartition attach
                && database.findRelationOrIndex(attach.partition().name()).orElse(null) instanceof IndexDraft part) {
            part.attachTo(index);
        }
    }

    private void alter(RelationDraft table, TableAction action, boolean only) {
        if (database.isChecking()) {
            new AlterationChecks(table, only).check(action);
        }
        switch (action) {
            case TableAction.AddColumn add -> {
                if (!add.ifNotExists() || table.findColumn(add.column().name()).isEmpty()) {
                    addColumn(table, add.column());
                }
            }
            case TableAction.DropColumn drop -> {
                if (!drop.ifExists() || table.findColumn(drop.name()).isPresent()) {
                    dropColumn(table, drop.name(), only, drop.cascade());
                }
            }
            case TableAction.AlterColumn(String name, ColumnChange.SetType set) ->
                setType(table, name, database.type(set.type(), set.collation()));
            case TableAction.AlterColumn(String name, ColumnChange change) ->
                table.family(only).forEach(each -> alter(each.column(name), change, table.column(name)));
            case TableAction.AddConstraint add -> {
                ConstraintReader.requireRoom(table, add.constraint());
                constraints().add(table, add.constraint(), null, only);
            }
            case TableAction.DropConstraint drop -> dropConstraint(table, drop, only);
            case TableAction.AlterConstraint alter ->
                table.findConstraint(alter.name()).ifPresent(found -> alter(found, alter.attributes()));
            case TableAction.ValidateConstraint validate -> {
                table.find(ForeignKeyDraft.class, validate.name()).ifPresent(key -> key.validated = true);
                requiredBy(table, validate.name())
                        .ifPresent(column ->
                                table.family(only).forEach(each -> each.column(column.name).unvalidated = false));
            }
            case TableAction.Toggle toggle -> toggle(table, toggle.kind());
            case TableAction.FireTrigger fire ->
                table.find(TriggerDraft.class, fire.name()).ifPresent(found -> found.firing = firing(fire.firing()));
            case TableAction.FireRule fire ->
                table.find(RuleDraft.class, fire.name()).ifPresent(found -> found.firing = firing(fire.firing()));
            case TableAction.Inherit(boolean inherit, var parent)
            when inherit -> table.addParent(database.relation(parent.name()), false);
            case TableAction.Inherit detach ->
                table.removeParent(database.relation(detach.parent().name()));
            case TableAction.OfType typed -> {
                toggle(table, TableAction.Toggle.Kind.NOT_OF);
                table.addParent(database.relation(typed.type()), false);
                table.columns.forEach(column -> column.local = false);
            }
            case TableAction.AttachPartition attach -> {
                RelationDraft partition = database.relation(attach.partition().name());
                partition.addParent(table, true);
                partition.bound = attach.bound();
                shareIdentities(table, partition);
                constraints().cloneIndexes(table, partition);
            }
            case TableAction.DetachPartition detach -> {
                RelationDraft partition = database.relation(detach.partition().name());
                partition.removeParent(table);
                partition
                        .family(false)
                        .forEach(each -> each.columns.stream()
                                .filter(column -> column.identity != Attribute.Identity.NONE)
                                .forEach(ColumnDraft::dropIdentity));
            }
            case TableAction.SetOwner set ->
                table.ownerRole = Objects.requireNonNullElse(set.owner().name(), DatabaseDraft.OWNER);
            case TableAction.SetParameters set -> setOptions(table, set.parameters(), set.reset());
            default -> {}
        }
    }

    private static void shareIdentities(RelationDraft table, RelationDraft partition) {
        for (ColumnDraft source : table.columns) {
            partition
                    .family(false)
                    .forEach(each -> each.findColumn(source.name).ifPresent(column -> column.shareIdentity(source)));
        }
    }

    /** Changes the column that the statement names, or a child's. Only a partition shares its table's identity. */
    private void alter(ColumnDraft column, ColumnChange change, ColumnDraft named) {
        switch (change) {
            case ColumnChange.SetDefault set -> constraints().setDefault(column, set.value());
            case ColumnChange.SetNotNull set when set.notNull() -> column.requireValue(null);
            case ColumnChange.SetNotNull drop -> column.notNull = null;
            case ColumnChange.SetExpression set ->
                column.setValue(new DefinitionBinder(database).expression(set.value(), column.table), column.generated);
            case ColumnChange.DropExpression drop
            when column.generated != Attribute.Generated.NONE -> column.setValue(null, Attribute.Generated.NONE);
            case ColumnChange.AddIdentity add
            when column.equals(named) -> constraints().addIdentity(column, add.identity());
            case ColumnChange.AddIdentity add -> new TableReader(database).inherit(column.table, named);
            case ColumnChange.DropIdentity drop
            when column.identity != Attribute.Identity.NONE -> {
                if (column.equals(named)) {
                    DraftObject.drop(Stream.ofNullable(column.sequence).toList(), false);
                }
                column.dropIdentity();
            }
            case ColumnChange.AlterIdentity alter
            when column.identity != Attribute.Identity.NONE -> {
                alter.changes().forEach(each -> {
                    if (each instanceof ColumnChange.SetGenerated set) {
                        column.identity = set.always() ? Attribute.Identity.ALWAYS : Attribute.Identity.BY_DEFAULT;
                    }
                });
                new SequenceReader(database).alterIdentity(column, Trees.findAll(alter, SequenceOption.class));
            }
            default -> {}
        }
    }

    private static void alter(TablePart constraint, List<Constraint.Attribute> attributes) {
        boolean enforces = attributes.contains(Constraint.Attribute.ENFORCED);
        boolean relaxes = attributes.contains(Constraint.Attribute.NOT_ENFORCED);
        if (constraint instanceof ForeignKeyDraft key && (enforces || relaxes)) {
            key.enforced = enforces;
        }
        if (attributes.size() > (enforces || relaxes ? 1 : 0)) {
            constraint.setTiming(attributes);
        }
    }

    private static void dropConstraint(RelationDraft table, TableAction.DropConstraint drop, boolean only) {
        Optional<TablePart> constraint = table.findConstraint(drop.name());
        Optional<ColumnDraft> required = requiredBy(table, drop.name());
        if (constraint.isPresent()) {
            if (only && constraint.get() instanceof CheckDraft) {
                table.family(false).forEach(child -> child.tableParts.forEach(part -> part.leave(constraint.get())));
            }
            DraftObject.drop(List.of(constraint.get()), drop.cascade());
        } else if (required.isPresent()) {
            table.family(only).forEach(each -> each.column(required.get().name).notNull = null);
        } else if (!drop.ifExists()) {
            requireConstraint(table, drop.name());
        }
    }

    /** A partition also has the foreign keys of its table, which the draft does not list for it. */
    static void requireConstraint(RelationDraft table, String name) {
        if (table.findConstraint(name).isEmpty() && requiredBy(table, name).isEmpty() && !table.partition) {
            throw new BindException(
                    BindException.UNDEFINED_OBJECT,
                    "constraint \"" + name + "\" of relation \"" + table.name + "\" does not exist");
        }
    }

    static Optional<ColumnDraft> requiredBy(RelationDraft table, String constraint) {
        return table.columns.stream()
                .filter(column -> constraint.equals(column.notNull))
                .findFirst();
    }

    private static void toggle(RelationDraft table, TableAction.Toggle.Kind kind) {
        switch (kind) {
            case ENABLE_ROW_LEVEL_SECURITY -> table.rowSecurity = true;
            case DISABLE_ROW_LEVEL_SECURITY -> table.rowSecurity = false;
            case FORCE_ROW_LEVEL_SECURITY -> table.forceRowSecurity = true;
            case NO_FORCE_ROW_LEVEL_SECURITY -> table.forceRowSecurity = false;
            case ENABLE_TRIGGER_ALL, ENABLE_TRIGGER_USER ->
                table.all(TriggerDraft.class).forEach(each -> each.firing = Trigger.Firing.ORIGIN);
            case DISABLE_TRIGGER_ALL, DISABLE_TRIGGER_USER ->
                table.all(TriggerDraft.class).forEach(each -> each.firing = Trigger.Firing.DISABLED);
            case NOT_OF ->
                List.copyOf(table.parents).stream()
                        .filter(parent -> parent.kind == Relation.Kind.COMPOSITE_TYPE)
                        .forEach(table::removeParent);
            default -> {}
        }
    }

    private static Trigger.Firing firing(Firing syntax) {
        return switch (syntax) {
            case ENABLE -> Trigger.Firing.ORIGIN;
            case ENABLE_REPLICA -> Trigger.Firing.REPLICA;
            case ENABLE_ALWAYS -> Trigger.Firing.ALWAYS;
            case DISABLE -> Trigger.Firing.DISABLED;
        };
    }

    private ConstraintReader constraints() {
        return new ConstraintReader(database);
    }
}
