package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.CodePlannedOnShards;
import dev.neki.planner.footprint.HiddenRows;
import dev.neki.server.engine.context.Names;
import java.util.stream.Stream;

/**
 * Refuses to have the shards validate a foreign key under policies that could show {@link HiddenRows} there. Postgres validates
 * with an ordinary query, to which it applies the policies of both tables if they bind the caller.
 */
record ValidationUnderPolicies(Names names) {
    void check(Statement statement) {
        if (!(statement instanceof AlterTable alter)
                || Trees.findAll(alter, Node.class).stream().noneMatch(ValidationUnderPolicies::mayValidate)
                || !new HiddenRows(names.schema().placements()).restrict(names.role())) {
            return;
        }
        Catalog catalog = names.schema().catalog();
        boolean addsKey = !Trees.findAll(alter, ConstraintBody.ForeignKey.class).isEmpty();
        CodePlannedOnShards code = new CodePlannedOnShards(names.schema().placements());
        Trees.findAll(alter, TableRef.class).stream()
                .flatMap(named -> names.relation(named.name()).stream())
                .flatMap(table -> catalog.withDescendants(table).stream())
                .flatMap(table -> Stream.concat(Stream.of(table).filter(any -> addsKey), withKeys(table, catalog)))
                .filter(code::policiesReachHiddenRows)
                .findFirst()
                .ifPresent(table -> {
                    throw PostgresException.unsupported(
                            "a foreign key cannot be validated under the policies of \"" + table.name()
                                    + "\", which read another role's rows across shards",
                            "Disable its row security meanwhile, or have a superuser run the statement.");
                });
    }

    private static boolean mayValidate(Node node) {
        return node instanceof ConstraintBody.ForeignKey
                || node instanceof ColumnChange.SetType
                || node instanceof ColumnChange.SetExpression
                || node instanceof TableAction.ValidateConstraint
                || node instanceof TableAction.AlterConstraint
                || node instanceof TableAction.AttachPartition
                || node instanceof TableAction.DetachPartition;
    }

    /** Returns both tables of each foreign key that the table has or is referenced by. */
    private static Stream<Relation> withKeys(Relation table, Catalog catalog) {
        return Stream.concat(table.foreignKeys().stream(), catalog.foreignKeysTo(table).stream())
                .flatMap(key -> Stream.of(key.relation(), key.referenced()))
                .map(catalog::relation);
    }
}
