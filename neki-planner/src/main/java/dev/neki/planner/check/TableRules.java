package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.INVALID_TABLE_DEFINITION;
import static dev.neki.planner.check.Rejections.NOT_IN_PREREQUISITE_STATE;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DATATYPE_MISMATCH;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;

import dev.neki.eval.type.Oid;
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
    /** The types that compare with each other without a cast. */
    private static final List<Set<Integer>> FAMILIES = List.of(
            Set.of(Oid.INT2, Oid.INT4, Oid.INT8),
            Set.of(Oid.FLOAT4, Oid.FLOAT8),
            Set.of(Oid.DATE, Oid.TIMESTAMP, Oid.TIMESTAMPTZ));

    void check(CreateTable create) {
        checkParts(create);
        if (table.indexes().stream().filter(Index::primary).count() > 1) {
            throw new BindException(
                    INVALID_TABLE_DEFINITION,
                    "multiple primary keys for table \"" + table.name() + "\" are not allowed");
        }
        if (create.partitionBy() != null) {
            checkPartitionKey(create.partitionBy().keys());
        }
    }

    /** Takes the table as it was before. */
    void check(AlterTable alter, Binder before, Relation former) {
        checkParts(alter);
        if (!Trees.findAll(alter, ColumnChange.SetType.class).isEmpty()) {
            Stream.concat(table.foreignKeys().stream(), catalog().foreignKeysTo(table).stream())
                    .forEach(this::checkTypes);
            new RetypedConditions(binder, table).check(before, former);
        }
        for (TableAction action : alter.actions()) {
            if (action instanceof TableAction.AlterColumn(String name, ColumnChange change)) {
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
                throw new BindException(
                        INVALID_TABLE_DEFINITION, "column \"" + column.name() + "\" is in a primary key");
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
                        INVALID_TABLE_DEFINITION,
                        "column \"" + column.name() + "\" has pseudo-type "
                                + catalog().type(column.type()).name());
            }
            rejectIf(
                    syntax.collation() != null
                            && !catalog().type(column.type()).isCollatable()
                            && catalog().baseType(column.type()).isBuiltIn(),
                    DATATYPE_MISMATCH,
                    "collations are not supported by type %s",
                    catalog().type(column.type()).name());
            rejectIf(
                    syntax.compression() != null
                            && !syntax.compression().equals("default")
                            && catalog().type(column.type()).length() > 0,
                    NOT_SUPPORTED,
                    "column data type %s does not support compression",
                    catalog().type(column.type()).name());
            Trees.findAll(syntax, ConstraintBody.Default.class)
                    .forEach(given -> expressions().checkDefault(given.value(), column));
        }
        Trees.findAll(statement, ConstraintBody.Check.class)
                .forEach(check -> expressions().checkCondition(check.condition(), "a check constraint"));
        Trees.findAll(statement, ConstraintBody.Generated.class)
                .forEach(generated -> expressions().checkImmutable(generated.value(), "a generation expression"));
        if (!Trees.findAll(statement, ConstraintBody.ForeignKey.class).isEmpty()) {
            table.foreignKeys().forEach(this::check);
        }
    }

    private void check(ForeignKey key) {
        Relation parent = catalog().relation(key.referenced());
        List<Index> matching = parent.indexes().stream()
                .filter(index -> index.unique()
                        && index.isPlain()
                        && Set.copyOf(index.columns()).equals(Set.copyOf(key.referencedColumns())))
                .toList();
        rejectIf(
                matching.isEmpty(),
                "42830",
                "there is no unique constraint matching given keys for referenced table \"%s\"",
                parent.name());
        rejectIf(
                matching.stream().allMatch(Index::deferrable),
                NOT_IN_PREREQUISITE_STATE,
                "cannot use a deferrable unique constraint for referenced table \"%s\"",
                parent.name());
        checkTypes(key);
    }

    private void checkTypes(ForeignKey key) {
        Relation child = catalog().relation(key.relation());
        Relation parent = catalog().relation(key.referenced());
        for (int index = 0; index < key.columns().size(); index++) {
            PgType own = catalog()
                    .baseType(
                            CatalogNames.column(child, key.columns().get(index)).type());
            PgType referenced = catalog()
                    .baseType(
                            CatalogNames.column(parent, key.referencedColumns().get(index))
                                    .type());
            boolean comparable =
                    FAMILIES.stream().anyMatch(family -> family.containsAll(List.of(own.oid(), referenced.oid())))
                            || (own.category() == 'S' && referenced.category() == 'S');
            if (!comparable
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
    }

    private StoredExpressionRules expressions() {
        return new StoredExpressionRules(binder, table);
    }

    private Catalog catalog() {
        return binder.catalog();
    }
}
