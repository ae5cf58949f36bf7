package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.INVALID_OBJECT_DEFINITION;
import static dev.neki.planner.check.Rejections.INVALID_TABLE_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DUPLICATE_OBJECT;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.Persistence;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.RoleStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import java.util.List;

/**
 * Finds the errors in one statement that depend on what only a draft knows, such as the bounds of partitions and what a table has
 * inherited. It runs for a statement that the planner is asked about, and not while a schema is read.
 */
record DraftChecks(DatabaseDraft database) {
    /** Checks a statement against the objects that it finds. {@link AlterationChecks} does so for each action of ALTER TABLE. */
    void before(Statement statement) {
        new ObjectChecks(database).check(statement);
        new SupportChecks(database).check(statement);
        new TypeChecks(database).check(statement);
        switch (statement) {
            case CreateTrigger trigger ->
                database.findRelation(trigger.table().name())
                        .ifPresent(table -> TriggerChecks.checkNew(table, trigger));
            case CreateTable table
            when !database.schemaFor(table.table().name(), table.persistence())
                    .relations
                    .containsKey(table.table().name().name()) -> {
                checkPersistence(table.table(), table.persistence());
                rejectIf(
                        table.storage().onCommit() != null && !isTemporary(table.table(), table.persistence()),
                        INVALID_TABLE_DEFINITION,
                        "ON COMMIT can only be used on temporary tables");
                new InheritanceChecks(database).checkParents(table, isTemporary(table.table(), table.persistence()));
            }
            case CreateTableAs table -> checkPersistence(table.table(), table.persistence());
            case CreateView view
            when view.replace() ->
                database.findRelation(view.view().name())
                        .filter(old ->
                                old.schema.equals(database.schemaFor(view.view().name(), view.persistence())))
                        .ifPresent(old -> rejectIf(
                                old.kind != Relation.Kind.VIEW, WRONG_OBJECT_TYPE, "\"%s\" is not a view", old.name));
            case RuleStatement.CreateRule rule
            when rule.event() == RuleStatement.Command.SELECT ->
                rejectIf(
                        database.relation(rule.table().name()).kind != Relation.Kind.VIEW,
                        WRONG_OBJECT_TYPE,
                        "relation \"%s\" cannot have ON SELECT rules",
                        rule.table().name());
            case TypeStatement.AlterDomainConstraint(QualifiedName name, TableAction.AddConstraint(Constraint added)) ->
                rejectIf(
                        database.typeDraft(name).checks.containsKey(added.name()),
                        DUPLICATE_OBJECT,
                        "constraint \"%s\" for domain \"%s\" already exists",
                        added.name(),
                        name.name());
            case TypeStatement.AddEnumLabel add ->
                rejectIf(
                        database.typeDraft(add.name()).kind != PgType.Kind.ENUM,
                        WRONG_OBJECT_TYPE,
                        "%s is not an enum",
                        add.name());
            case TypeStatement.RenameEnumLabel rename -> {
                List<String> labels = database.typeDraft(rename.name()).labels;
                rejectIf(
                        labels.contains(rename.label()) && labels.contains(rename.newLabel()),
                        DUPLICATE_OBJECT,
                        "enum label \"%s\" already exists",
                        rename.newLabel());
            }
            case RoleStatement.CreateRole role ->
                rejectIf(
                        database.declared.has(ObjectKind.ROLE, role.name()),
                        DUPLICATE_OBJECT,
                        "role \"%s\" already exists",
                        role.name());
            default -> {}
        }
    }

    /** Checks the table that a statement has made or changed. */
    void after(Statement statement) {
        switch (statement) {
            case CreateTable create ->
                database.all(RelationDraft.class)
                        .filter(table -> table.oid > database.oidBeforeChecks && table.kind != Relation.Kind.SEQUENCE)
                        .toList()
                        .forEach(table -> {
                            new PartitionChecks(database).checkNew(table);
                            checkParts(table, statement);
                        });
            case AlterTable alter ->
                database.findRelation(alter.table().name()).ifPresent(table -> checkParts(table, statement));
            case CreateIndex index -> checkParts(database.relation(index.table().name()), statement);
            default -> {}
        }
    }

    private void checkParts(RelationDraft table, Statement statement) {
        rejectIf(
                table.isForeign()
                        && (table.all(IndexDraft.class).anyMatch(index -> !index.attached)
                                || table.all(ForeignKeyDraft.class).findAny().isPresent()),
                NOT_SUPPORTED,
                "keys and exclusion constraints are not supported on foreign tables");
        new IndexChecks(database, table).check(statement);
        table.family(false).forEach(new PartitionChecks(database)::checkParts);
        table.all(ForeignKeyDraft.class).forEach(key -> {
            RelationDraft parent = key.referenced.getFirst().table;
            rejectIf(
                    table.isTemporary() != parent.isTemporary(),
                    INVALID_TABLE_DEFINITION,
                    "a foreign key cannot join a temporary table and a permanent one");
        });
        for (ColumnDraft column : table.columns) {
            table.columns.forEach(used -> rejectIf(
                    used.generated != Attribute.Generated.NONE && column.isGeneratedFrom(used),
                    INVALID_OBJECT_DEFINITION,
                    "cannot use generated column \"%s\" in column generation expression",
                    used.name));
        }
    }

    private void checkPersistence(TableRef table, Persistence persistence) {
        String schema = table.name().schema();
        rejectIf(
                schema != null
                        && persistence
                                == (schema.equals(PgSchema.TEMPORARY) ? Persistence.UNLOGGED : Persistence.TEMPORARY),
                INVALID_TABLE_DEFINITION,
                "a temporary relation, and only such a one, can be created in a temporary schema");
    }

    private boolean isTemporary(TableRef table, Persistence persistence) {
        return database.schemaFor(table.name(), persistence).name().equals(PgSchema.TEMPORARY);
    }
}
