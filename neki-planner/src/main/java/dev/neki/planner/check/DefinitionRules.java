package dev.neki.planner.check;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.IndexElement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Checks DDL. If the catalog was itself read from DDL, the statement is applied to a copy of it, which checks its names and
 * dependencies as reading a migration does, and gives the tables that its expressions are checked against.
 *
 * @param searchPath the elements of {@code search_path}
 */
public record DefinitionRules(Catalog catalog, List<String> searchPath, String role) {
    /** Throws {@link BindException} with Postgres's SQLSTATE, or the parser's exception for a routine's body. */
    public void check(DdlStatement statement) {
        Binder binder = binder(catalog);
        CatalogNames names = new CatalogNames(catalog, binder.searchPath());
        new ObjectRules(names).check(statement);
        switch (statement) {
            case CreateIndex index ->
                checkIndex(index, binder, names.relation(index.table().name()));
            case RuleStatement.CreatePolicy policy ->
                checkPolicy(
                        policy.terms(), binder, names.relation(policy.table().name()));
            case RuleStatement.AlterPolicy policy ->
                checkPolicy(
                        policy.terms(), binder, names.relation(policy.table().name()));
            default -> {}
        }
        catalog.history().ifPresent(history -> checkTables(statement, names, history.after(statement, searchPath)));
    }

    private void checkTables(DdlStatement statement, CatalogNames before, Catalog after) {
        if (statement instanceof CreateTable create) {
            after.userObjects().relations().stream()
                    .filter(table -> table.name().equals(create.table().name().name())
                            && catalog.findRelation(table.oid()).isEmpty())
                    .forEach(table -> new TableRules(binder(after), table).check(create));
        } else if (statement instanceof AlterTable alter) {
            before.findRelation(alter.table().name())
                    .ifPresent(former -> after.findRelation(former.oid())
                            .ifPresent(table ->
                                    new TableRules(binder(after), table).check(alter, binder(catalog), former)));
        }
    }

    private static void checkIndex(CreateIndex index, Binder binder, Relation table) {
        StoredExpressionRules expressions = new StoredExpressionRules(binder, table);
        for (IndexElement key : index.keys()) {
            if (key.column() != null) {
                CatalogNames.column(table, key.column());
            } else if (key.expression() != null) {
                expressions.checkImmutable(key.expression(), "an index expression");
            }
        }
        if (index.where() != null) {
            expressions.checkImmutable(index.where(), "an index predicate");
        }
    }

    private static void checkPolicy(RuleStatement.PolicyTerms terms, Binder binder, Relation table) {
        Stream.concat(Stream.ofNullable(terms.using()), Stream.ofNullable(terms.check()))
                .forEach(new StoredExpressionRules(binder, table)::checkPolicy);
    }

    private Binder binder(Catalog names) {
        return new Binder(names, names.searchPath(searchPath, role), role);
    }
}
