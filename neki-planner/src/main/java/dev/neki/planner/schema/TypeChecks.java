package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.INVALID_OBJECT_DEFINITION;
import static dev.neki.planner.check.Rejections.INVALID_TABLE_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DUPLICATE_OBJECT;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.UNDEFINED_FUNCTION;

import dev.neki.parser.ast.ColumnDefinition;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks the definitions of base and composite types, and changes to a type whose values are stored inside other values. */
record TypeChecks(DatabaseDraft database) {
    void check(Statement statement) {
        switch (statement) {
            case ObjectStatement.Define define
            when define.kind() == ObjectKind.TYPE -> checkBase(define.name(), new Definitions(define.definitions()));
            case TypeStatement.CreateComposite create -> create.attributes().forEach(this::checkField);
            case TypeStatement.AlterComposite alter ->
                database.findRelation(alter.name())
                        .ifPresent(fields -> alter.changes().forEach(change -> check(fields, change)));
            case TypeStatement.AlterDomainConstraint(QualifiedName name, TableAction.AddConstraint(Constraint added))
            when !added.attributes().contains(Constraint.Attribute.NOT_VALID) ->
                requireCheckable(database.typeDraft(name));
            default -> {}
        }
    }

    /** Postgres cannot rewrite the rows that other tables hold as values. */
    static void requireUnstored(@Nullable TypeDraft type) {
        for (DraftObject user : type == null ? List.<DraftObject>of() : type.dependents()) {
            if (user instanceof ColumnDraft column) {
                rejectIf(
                        isStored(column),
                        NOT_SUPPORTED,
                        "cannot alter a type or a table because %s uses it",
                        column.describe());
                requireUnstored(column.table.rowType);
            } else if (user instanceof TypeDraft container) {
                requireUnstored(container);
            }
        }
    }

    /** Throws if a new column's type has the rows of its own table in it. */
    private static void requireNotInside(RelationDraft table, SqlType type) {
        rejectIf(
                table.rowType != null
                        && table.database.drafts(type.oid()).stream().anyMatch(outer -> contains(outer, table.rowType)),
                INVALID_TABLE_DEFINITION,
                "composite type %s cannot be made a member of itself",
                table.name);
    }

    private static boolean contains(DraftObject outer, TypeDraft inner) {
        return outer.equals(inner)
                || inner.dependents().stream()
                        .map(user -> user instanceof ColumnDraft column ? column.table.rowType : user)
                        .anyMatch(user -> user instanceof TypeDraft container && contains(outer, container));
    }

    /** Postgres can check a domain's new constraint only in the columns that have that domain, or one over it, as their type. */
    private static void requireCheckable(TypeDraft domain) {
        for (DraftObject user : domain.dependents()) {
            if (user instanceof ColumnDraft column) {
                rejectIf(
                        isStored(column) && column.type().oid() == domain.array,
                        NOT_SUPPORTED,
                        "cannot alter type \"%s\" because %s uses it",
                        domain.name,
                        column.describe());
                requireUnstored(column.table.rowType);
            } else if (user instanceof TypeDraft over && over.base.oid() == domain.oid) {
                requireCheckable(over);
            } else if (user instanceof TypeDraft container) {
                requireUnstored(container);
            }
        }
    }

    private static boolean isStored(ColumnDraft column) {
        return Set.of(Relation.Kind.TABLE, Relation.Kind.PARTITIONED_TABLE, Relation.Kind.MATERIALIZED_VIEW)
                .contains(column.table.kind);
    }

    private void check(RelationDraft fields, TypeStatement.AttributeChange change) {
        switch (change) {
            case TypeStatement.AddAttribute add -> requireNotInside(fields, checkField(add.attribute()));
            case TypeStatement.AlterAttribute alter -> requireUnstored(fields.rowType);
            case TypeStatement.DropAttribute drop -> {}
        }
    }

    private SqlType checkField(ColumnDefinition field) {
        SqlType type = database.type(field.type());
        rejectIf(
                database.catalog().type(type.oid()).kind() == PgType.Kind.PSEUDO && Catalog.isFixedOid(type.oid()),
                INVALID_TABLE_DEFINITION,
                "column \"%s\" has pseudo-type %s",
                field.name(),
                field.type().toSql());
        return type;
    }

    /** A base type starts as a shell, which its input and output functions can name. */
    private void checkBase(QualifiedName name, Definitions definitions) {
        Optional<PgType> shell = database.catalog()
                .type(database.schemaFor(name).name(), name.name())
                .filter(type -> !type.isArray());
        rejectIf(
                shell.isPresent() == definitions.all().isEmpty()
                        || shell.filter(type -> type.kind() != PgType.Kind.PSEUDO)
                                .isPresent(),
                DUPLICATE_OBJECT,
                shell.isPresent() ? "type \"%s\" already exists" : "type \"%s\" does not exist",
                name.name());
        shell.ifPresent(type -> {
            rejectIf(
                    definitions.name("input").isEmpty()
                            || definitions.name("output").isEmpty(),
                    INVALID_OBJECT_DEFINITION,
                    "type input and output functions must be specified");
            List<PgFunction> inputs = database.catalog()
                    .functions(definitions.required("input").name().name());
            rejectIf(
                    inputs.stream().noneMatch(function -> function.result() == type.oid()),
                    inputs.isEmpty() ? UNDEFINED_FUNCTION : INVALID_OBJECT_DEFINITION,
                    "the input function must exist and return type %s",
                    name.name());
        });
    }
}
