package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.DUPLICATE_COLUMN;
import static dev.neki.planner.check.Rejections.INVALID_OBJECT_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.RelationStatement;
import dev.neki.parser.ast.TableRef;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Checks CREATE STATISTICS. */
record StatisticsRules(Binder binder, CatalogNames names) {
    private static final int MAX_KEYS = 8;

    void check(RelationStatement.CreateStatistics statement) {
        if (statement.from().size() != 1 || !(statement.from().getFirst() instanceof TableRef name)) {
            throw new BindException(NOT_SUPPORTED, "only a single relation is allowed in CREATE STATISTICS");
        }
        names.requireRelationOrIndex(name.name());
        Relation table = names.findRelation(name.name())
                .filter(found -> !Set.of(Relation.Kind.VIEW, Relation.Kind.SEQUENCE, Relation.Kind.COMPOSITE_TYPE)
                        .contains(found.kind()))
                .orElseThrow(() -> new BindException(
                        WRONG_OBJECT_TYPE,
                        "cannot define statistics for relation \"" + name.name().name() + "\""));
        List<Expression> keys = statement.keys().stream()
                .map(key ->
                        key.column() == null ? Objects.requireNonNull(key.expression()) : ColumnRef.of(key.column()))
                .toList();
        rejectIf(keys.size() > MAX_KEYS, "54011", "cannot have more than %d columns in statistics", MAX_KEYS);
        keys.forEach(key -> binder.unconvertedDefinition(key, table, new Ids()));
        statement
                .kinds()
                .forEach(kind -> rejectIf(
                        !Set.of("ndistinct", "dependencies", "mcv").contains(kind),
                        SYNTAX_ERROR,
                        "unrecognized statistics kind \"%s\"",
                        kind));
        rejectIf(
                keys.size() == 1 && keys.getFirst() instanceof ColumnRef,
                INVALID_OBJECT_DEFINITION,
                "extended statistics require at least 2 columns");
        Rejections.rejectRepeats(
                keys.stream().map(Expression::toSql).toList(), DUPLICATE_COLUMN, "column or expression");
    }
}
