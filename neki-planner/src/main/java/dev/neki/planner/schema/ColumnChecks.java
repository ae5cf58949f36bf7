package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.INVALID_TABLE_DEFINITION;
import static dev.neki.planner.check.Rejections.NOT_IN_PREREQUISITE_STATE;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DATATYPE_MISMATCH;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.typing.TypeRules;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Checks that ALTER TABLE may change or drop a column.
 *
 * @param only whether the statement leaves out the table's partitions and children
 */
record ColumnChecks(RelationDraft table, boolean only) {
    void check(ColumnDraft column, ColumnChange change) {
        boolean identity = column.identity != Attribute.Identity.NONE;
        boolean generated = column.generated != Attribute.Generated.NONE;
        switch (change) {
            case ColumnChange.SetType set -> {
                rejectIf(
                        set.using() != null && table.family(only).stream().anyMatch(RelationDraft::isForeign),
                        WRONG_OBJECT_TYPE,
                        "a foreign table has no rows for USING to convert");
                checkType(column, table.database.type(set.type()));
            }
            case ColumnChange.SetDefault set ->
                rejectIf(
                        identity || generated,
                        SYNTAX_ERROR,
                        "%s is an identity or a generated column",
                        column.describe());
            case ColumnChange.SetNotNull set
            when !set.notNull() -> {
                rejectIf(identity, SYNTAX_ERROR, "%s is an identity column", column.describe());
                rejectIf(
                        table.parents.stream()
                                .anyMatch(parent -> parent.findColumn(column.name)
                                        .filter(source -> source.notNull != null && source.notNullInherited)
                                        .isPresent()),
                        INVALID_TABLE_DEFINITION,
                        "column \"%s\" is marked NOT NULL in parent table",
                        column.name);
            }
            case ColumnChange.AddIdentity add ->
                rejectIf(
                        column.notNull == null || identity || column.value() != null,
                        NOT_IN_PREREQUISITE_STATE,
                        "%s must be NOT NULL, with no default or identity, before an identity can be added",
                        column.describe());
            case ColumnChange.AlterIdentity alter ->
                rejectIf(!identity, NOT_IN_PREREQUISITE_STATE, "%s is not an identity column", column.describe());
            case ColumnChange.DropIdentity drop ->
                rejectIf(
                        !identity && !drop.ifExists(),
                        NOT_IN_PREREQUISITE_STATE,
                        "%s is not an identity column",
                        column.describe());
            case ColumnChange.SetExpression set ->
                rejectIf(!generated, NOT_IN_PREREQUISITE_STATE, "%s is not a generated column", column.describe());
            case ColumnChange.DropExpression drop ->
                rejectIf(
                        !generated && !drop.ifExists(),
                        NOT_IN_PREREQUISITE_STATE,
                        "%s is not a generated column",
                        column.describe());
            default -> {}
        }
    }

    private void checkType(ColumnDraft column, SqlType type) {
        requireOwn(column, "alter");
        rejectIf(
                only && !table.children.isEmpty(),
                INVALID_TABLE_DEFINITION,
                "type of inherited column \"%s\" must be changed in child tables too",
                column.name);
        List<RelationDraft> family = table.family(false);
        family.forEach(each -> TypeChecks.requireUnstored(each.rowType));
        rejectIf(
                family.stream()
                        .flatMap(each -> each.parents.stream())
                        .anyMatch(parent -> !family.contains(parent)
                                && parent.findColumn(column.name).isPresent()),
                INVALID_TABLE_DEFINITION,
                "cannot alter column \"%s\", which a child also inherits from another table",
                column.name);
        StoredSql value = column.value();
        rejectIf(
                value != null && column.generated == Attribute.Generated.NONE && !converts(value, type),
                DATATYPE_MISMATCH,
                "default for column \"%s\" cannot be cast automatically to type %s",
                column.name,
                new TypeRules(table.database.catalog()).describe(type.oid()));
        rejectIf(
                table.columns.stream().anyMatch(other -> other.isGeneratedFrom(column)),
                NOT_SUPPORTED,
                "cannot alter type of a column used by a generated column");
        column.dependents()
                .forEach(user -> rejectIf(
                        user instanceof PolicyDraft || user instanceof TriggerDraft,
                        NOT_SUPPORTED,
                        "cannot alter type of a column used by %s",
                        user.describe()));
    }

    /** Postgres converts the default as it was written, without the casts that it added itself, and without USING. */
    private boolean converts(StoredSql stored, SqlType wanted) {
        Expression syntax = Parser.parseExpression(stored.sql());
        TypeRules rules = new TypeRules(table.database.catalog());
        Scalar value = table.database.binder().unconvertedDefinition(syntax, null, new Ids());
        List<SqlType> types = Stream.iterate(
                        value, Objects::nonNull, outer -> outer instanceof Scalar.Cast cast ? cast.value() : null)
                .map(each -> each.type().oid() == Oid.UNKNOWN ? stored.type() : each.type())
                .toList();
        return Trees.findAll(syntax, Literal.class).contains(Literal.NULL)
                || types.stream()
                        .anyMatch(type -> !type.isInferred()
                                || rules.converts(type.oid(), wanted.oid(), PgCast.Context.ASSIGNMENT));
    }

    void requireOwn(ColumnDraft column, String verb) {
        rejectIf(table.isTyped(), WRONG_OBJECT_TYPE, "cannot %s a column of a typed table", verb);
        rejectIf(
                table.inherits(column.name),
                INVALID_TABLE_DEFINITION,
                "cannot %s inherited column \"%s\"",
                verb,
                column.name);
        rejectIf(
                table.keyNeeds.contains(column),
                INVALID_TABLE_DEFINITION,
                "cannot %s column \"%s\" because it is part of the partition key",
                verb,
                column.name);
    }
}
