package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.PartitionBound;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.placement.RawAccess;
import java.util.IdentityHashMap;
import java.util.List;

/** Computes the bounds of a partition once, where each shard would get a value of its own, as from {@code now()}. */
final class PartitionBounds {
    private PartitionBounds() {}

    /** Returns the bounds in a statement that read the time or a table, or are volatile. Postgres rejects a subquery. */
    static List<Expression> toCompute(Statement statement, Names names) {
        return Trees.findAll(statement, PartitionBound.class).stream()
                .flatMap(bound -> bound.children().stream())
                .map(Expression.class::cast)
                .filter(value -> !(value instanceof Literal)
                        && Trees.findAll(value, Query.class).isEmpty()
                        && Trees.findAll(value, ColumnRef.class).isEmpty())
                .filter(value -> !names.footprints().ofSyntax(value).equals(Footprint.NONE))
                .toList();
    }

    /** Returns the statement with a constant in place of each of those bounds. */
    static Statement computed(Statement statement, List<Expression> bounds, ExecutionContext context) {
        IdentityHashMap<Node, Node> constants = new IdentityHashMap<>();
        bounds.forEach(bound -> constants.put(bound, evaluate(bound, context)));
        return (Statement) Trees.rewrite(
                statement, node -> !constants.containsKey(node), node -> constants.getOrDefault(node, node));
    }

    private static Expression evaluate(Expression bound, ExecutionContext context) {
        Select select = Select.of(List.of(new SelectItem(bound, null)), List.of(), null);
        return RawAccess.withExactText(context, () -> {
            Execution execution =
                    context.execute(select, Bindings.NONE, context.frame().part());
            int type = requireNonNull(execution.columns()).getFirst().typeOid();
            String text = StatementRuns.collect(execution).text().getFirst().getFirst();
            return new Cast(
                    text == null ? Literal.NULL : Literal.of(text),
                    Names.typeName(context.schema().catalog().type(type)));
        });
    }
}
