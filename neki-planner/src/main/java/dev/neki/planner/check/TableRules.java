package dev.neki.planner.check;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.IndexElement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableColumn;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.TypeRules;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Checks the columns, constraints and partitions that CREATE TABLE or ALTER TABLE defines.
 *
 * @param binder binds names in the catalog as it is after the statement
 * @param table the table in that catalog
 */
record TableRules(Binder binder, Relation table) {
    private static final String INVALID_DEFINITION = "42P16";

    void check(CreateTable create) {
        checkParts(create);
        if (table.indexes().stream().filter(Index::primary).count() > 1) {
            throw new BindException(
                    INVALID_DEFINITION, "multiple primary keys for table \"" + table.name() + "\" are not allowed");
        }
        if (create.partitionOf() != null) {
            requirePartitioned(catalog().relation(table.parents().getFirst()));
        }
        if (create.partitionBy() != null) {
            checkPartitionKey(create.partitionBy().keys());
        }
    }

    /** Takes the table as it was before. */
    void check(AlterTable alter, Binder before, Relation former) {
        checkParts(alter);
        for (TableAction action : alter.actions()) {
            if (action instanceof TableAction.AttachPartition) {
                requirePartitioned(table);
            } else if (action instanceof TableAction.AlterColumn(String name, ColumnChange change)) {
                table.column(name)
                        .ifPresent(column -> check(column, change, new StoredExpressionRules(before, former)));
            }
        }
    }

    private void check(Attribute column, ColumnChange change, StoredExpressionRules former) {
        switch (change) {
            case ColumnChange.SetDefault set
            when set.value() != null -> expressions().checkDefault(set.value(), column);
            case ColumnChange.SetNotNull set
            when !set.notNull()
                    && table.primaryKey()
                            .filter(key -> key.columns().contains(column.name()))
                            .isPresent() ->
                throw new BindException(INVALID_DEFINITION, "column \"" + column.name() + "\" is in a primary key");
            case ColumnChange.SetType set ->
                former.checkNewValue(set.using() == null ? ColumnRef.of(column.name()) : set.using(), column);
            default -> {}
        }
    }

    private void checkParts(Statement statement) {
        for (TableColumn syntax : Trees.findAll(statement, TableColumn.class)) {
            Attribute column = CatalogNames.column(table, syntax.name());
            if (catalog().type(column.type()).kind() == PgType.Kind.PSEUDO) {
                throw new BindException(
                        INVALID_DEFINITION,
                        "column \"" + column.name() + "\" has pseudo-type "
                                + catalog().type(column.type()).name());
            }
            Trees.findAll(syntax, ConstraintBody.Default.class)
                    .forEach(given -> expressions().checkDefault(given.value(), column));
        }
        Trees.findAll(statement, ConstraintBody.Check.class)
                .forEach(check -> expressions().checkConstraint(check.condition()));
        Trees.findAll(statement, ConstraintBody.Generated.class)
                .forEach(generated -> expressions().checkImmutable(generated.value(), "a generation expression"));
        if (!Trees.findAll(statement, ConstraintBody.ForeignKey.class).isEmpty()) {
            table.foreignKeys().forEach(this::check);
        }
    }

    private void check(ForeignKey key) {
        Relation parent = catalog().relation(key.referenced());
        if (parent.indexes().stream()
                .noneMatch(index -> index.unique()
                        && index.isPlain()
                        && Set.copyOf(index.columns()).equals(Set.copyOf(key.referencedColumns())))) {
            throw new BindException(
                    "42830",
                    "there is no unique constraint matching given keys for referenced table \"" + parent.name() + "\"");
        }
        for (int index = 0; index < key.columns().size(); index++) {
            PgType own = catalog()
                    .baseType(
                            CatalogNames.column(table, key.columns().get(index)).type());
            PgType referenced = catalog()
                    .baseType(
                            CatalogNames.column(parent, key.referencedColumns().get(index))
                                    .type());
            if (own.category() != referenced.category()
                    && !new TypeRules(catalog()).converts(own.oid(), referenced.oid(), PgCast.Context.IMPLICIT)) {
                throw new BindException(
                        BindException.DATATYPE_MISMATCH,
                        "foreign key constraint \"" + key.name() + "\" cannot be implemented");
            }
        }
    }

    private void checkPartitionKey(List<IndexElement> keys) {
        keys.stream()
                .flatMap(key -> Stream.ofNullable(key.expression()))
                .forEach(expression -> expressions().checkImmutable(expression, "a partition key"));
        List<String> columns =
                keys.stream().flatMap(key -> Stream.ofNullable(key.column())).toList();
        if (table.indexes().stream()
                .anyMatch(index -> index.unique() && !index.columns().containsAll(columns))) {
            throw new BindException(
                    BindException.NOT_SUPPORTED,
                    "unique constraint on partitioned table must include all partitioning columns");
        }
    }

    private static void requirePartitioned(Relation parent) {
        if (parent.kind() != Relation.Kind.PARTITIONED_TABLE) {
            throw new BindException("42P17", "\"" + parent.name() + "\" is not partitioned");
        }
    }

    private StoredExpressionRules expressions() {
        return new StoredExpressionRules(binder, table);
    }

    private Catalog catalog() {
        return binder.catalog();
    }
}
