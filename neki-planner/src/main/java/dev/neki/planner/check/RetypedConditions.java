package dev.neki.planner.check;

import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.typing.Conversions;
import dev.neki.planner.typing.OperatorResolver;
import dev.neki.planner.typing.TypeRules;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks that a table's checks and index predicates still have operators after ALTER COLUMN TYPE. Postgres reads them anew, and their
 * literals keep the types that they had.
 *
 * @param table the table as it is after the statement
 */
record RetypedConditions(Binder binder, Relation table) {
    /** Takes the table as it was before, and a binder for that catalog. */
    void check(Binder before, Relation former) {
        Ids ids = new Ids();
        Rel.Scan scan = before.scan(former, ids);
        Set<String> kept = conditions(table).collect(Collectors.toSet());
        TypeRules rules = new TypeRules(binder.catalog());
        OperatorResolver operators =
                new OperatorResolver(rules, new Conversions(rules, parameter -> {}), binder.searchPath());
        conditions(former)
                .filter(kept::contains)
                .forEach(sql ->
                        Trees.walk(before.stored(sql, scan, ids), rel -> {}, node -> resolveAnew(node, operators)));
    }

    private void resolveAnew(Scalar node, OperatorResolver operators) {
        if (node instanceof Scalar.Operation call && call.operator().function().isBuiltIn()) {
            operators.apply(
                    "",
                    call.operator().symbol(),
                    call.operands().stream().map(this::retyped).toList());
        } else if (node instanceof Scalar.ArrayComparison call
                && call.operator().function().isBuiltIn()) {
            operators.applyToArray("", call.operator().symbol(), call.all(), retyped(call.value()), call.array());
        }
    }

    private static Stream<String> conditions(Relation table) {
        return Stream.concat(
                table.checks().stream().map(Relation.Check::conditionSql),
                table.indexes().stream().flatMap(index -> Stream.ofNullable(index.predicateSql())));
    }

    private Scalar retyped(Scalar value) {
        return value instanceof Column column
                ? table.column(column.name())
                        .<Scalar>map(now -> new Column(column.id(), now.name(), Binder.typeOf(now)))
                        .orElse(value)
                : value;
    }
}
