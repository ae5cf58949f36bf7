package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.INVALID_OBJECT_DEFINITION;
import static dev.neki.planner.check.Rejections.INVALID_TABLE_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DATATYPE_MISMATCH;
import static dev.neki.planner.plan.BindException.UNDEFINED_TABLE;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.TableColumn;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Checks that a table can be another's child or partition, and that it keeps what it inherits. */
record InheritanceChecks(DatabaseDraft database) {
    void checkParents(CreateTable statement, boolean temporary) {
        if (statement.partitionOf() != null) {
            RelationDraft parent =
                    database.relation(statement.partitionOf().parent().name());
            requireSamePersistence(temporary, parent);
            new PartitionChecks(database)
                    .checkBound(
                            parent,
                            statement.table().name().name(),
                            statement.partitionOf().bound(),
                            () -> {});
        }
        Map<String, SqlType> inherited = new HashMap<>();
        for (TableRef name : statement.inherits()) {
            RelationDraft parent = database.relation(name.name());
            requireInheritable(parent, temporary);
            parent.columns.forEach(column -> requireSameType(
                    column.name, inherited.computeIfAbsent(column.name, first -> column.type()), column.type()));
        }
        for (TableColumn column : Trees.findAll(statement, TableColumn.class)) {
            SqlType type = inherited.get(column.name());
            if (type != null && column.type() != null && !TableReader.isSerial(column.type())) {
                requireSameType(column.name(), type, database.type(column.type()));
            }
        }
        for (Constraint constraint : Trees.findAll(statement, Constraint.class)) {
            rejectIf(
                    constraint.body() instanceof ConstraintBody.Check
                            && constraint.attributes().contains(Constraint.Attribute.NO_INHERIT)
                            && constraint.name() != null
                            && statement.inherits().stream()
                                    .anyMatch(parent ->
                                            passesOnCheck(database.relation(parent.name()), constraint.name())),
                    INVALID_OBJECT_DEFINITION,
                    "constraint \"%s\" conflicts with an inherited constraint",
                    constraint.name());
        }
    }

    void checkInherit(RelationDraft child, RelationDraft parent) {
        rejectIf(
                child.partition || child.isPartitioned() || child.isTyped(),
                WRONG_OBJECT_TYPE,
                "cannot change inheritance of a partition, a partitioned table or a typed table");
        requireInheritable(parent, child.isTemporary());
        rejectIf(
                child.parents.contains(parent),
                "42P07",
                "relation \"%s\" would be inherited from more than once",
                parent.name);
        requireParts(child, parent);
    }

    void checkAttach(RelationDraft partition, RelationDraft parent) {
        rejectIf(
                !partition.parents.isEmpty(),
                WRONG_OBJECT_TYPE,
                "\"%s\" is already a partition, an inheritance child or a typed table",
                partition.name);
        requireSamePersistence(partition.isTemporary(), parent);
        partition.columns.forEach(column -> rejectIf(
                parent.findColumn(column.name).isEmpty(),
                DATATYPE_MISMATCH,
                "table \"%s\" contains column \"%s\" not found in parent \"%s\"",
                partition.name,
                column.name,
                parent.name));
        requireParts(partition, parent);
    }

    void requireChild(RelationDraft child, RelationDraft parent) {
        rejectIf(
                !child.parents.contains(parent),
                UNDEFINED_TABLE,
                "relation \"%s\" is not a partition or a child of relation \"%s\"",
                child.name,
                parent.name);
    }

    void checkDrop(RelationDraft table, String constraint) {
        boolean inherited = inheritsCheck(table, constraint)
                || table.find(IndexDraft.class, constraint)
                        .filter(index -> index.constraint && index.attached)
                        .isPresent()
                || table.cloned(ForeignKeyDraft.class).anyMatch(key -> key.name.equals(constraint));
        rejectIf(
                inherited,
                INVALID_TABLE_DEFINITION,
                "cannot drop inherited constraint \"%s\" of relation \"%s\"",
                constraint,
                table.name);
    }

    void checkRename(RelationDraft table, ObjectStatement.RenamePart rename, boolean only) {
        if (rename.part() == ObjectStatement.RenamePart.Part.CONSTRAINT) {
            rejectIf(
                    inheritsCheck(table, rename.name()),
                    INVALID_TABLE_DEFINITION,
                    "cannot rename inherited constraint \"%s\"",
                    rename.name());
        } else if (rename.part() == ObjectStatement.RenamePart.Part.COLUMN
                && table.findColumn(rename.name()).isPresent()) {
            rejectIf(table.isTyped(), WRONG_OBJECT_TYPE, "cannot rename column of typed table");
            rejectIf(
                    only && !table.children.isEmpty(),
                    INVALID_TABLE_DEFINITION,
                    "inherited column \"%s\" must be renamed in child tables too",
                    rename.name());
            List<RelationDraft> family = table.family(false);
            rejectIf(
                    family.stream()
                            .flatMap(each -> each.parents.stream())
                            .anyMatch(parent -> !family.contains(parent)
                                    && parent.findColumn(rename.name()).isPresent()),
                    INVALID_TABLE_DEFINITION,
                    "cannot rename inherited column \"%s\"",
                    rename.name());
        }
    }

    private static boolean inheritsCheck(RelationDraft table, String name) {
        return table.parents.stream().anyMatch(parent -> passesOnCheck(parent, name));
    }

    private static boolean passesOnCheck(RelationDraft parent, String name) {
        return parent.find(CheckDraft.class, name)
                .filter(check -> check.inheritable)
                .isPresent();
    }

    private static void requireParts(RelationDraft child, RelationDraft parent) {
        TriggerChecks.checkChild(child, parent);
        for (ColumnDraft source : parent.columns) {
            ColumnDraft column = child.findColumn(source.name)
                    .orElseThrow(() -> new BindException(
                            DATATYPE_MISMATCH, "child table is missing column \"" + source.name + "\""));
            requireSameType(source.name, source.type(), column.type());
            rejectIf(
                    source.notNull != null && source.notNullInherited && column.notNull == null,
                    DATATYPE_MISMATCH,
                    "column \"%s\" in child table \"%s\" must be marked NOT NULL",
                    column.name,
                    child.name);
        }
        parent.all(CheckDraft.class)
                .forEach(check -> rejectIf(
                        check.inheritable
                                && child.find(CheckDraft.class, check.name).isEmpty(),
                        DATATYPE_MISMATCH,
                        "child table is missing constraint \"%s\"",
                        check.name));
    }

    private static void requireSameType(String column, SqlType one, SqlType other) {
        rejectIf(
                one.oid() != other.oid() || one.modifier() != other.modifier(),
                DATATYPE_MISMATCH,
                "inherited column \"%s\" has a type conflict",
                column);
    }

    private static void requireInheritable(RelationDraft parent, boolean temporaryChild) {
        rejectIf(
                (parent.kind != Relation.Kind.TABLE && !parent.isForeign()) || parent.partition,
                WRONG_OBJECT_TYPE,
                "cannot inherit from \"%s\", which is a partition, a partitioned table or no table",
                parent.name);
        rejectIf(
                parent.isTemporary() && !temporaryChild,
                WRONG_OBJECT_TYPE,
                "cannot inherit from temporary relation \"%s\"",
                parent.name);
    }

    private static void requireSamePersistence(boolean temporary, RelationDraft parent) {
        rejectIf(
                temporary != parent.isTemporary(),
                WRONG_OBJECT_TYPE,
                "a partition of \"%s\" must be temporary exactly if that is",
                parent.name);
    }
}
