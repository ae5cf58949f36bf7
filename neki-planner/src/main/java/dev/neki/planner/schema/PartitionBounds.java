package dev.neki.planner.schema;

import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.PartitionBound;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.translate.Literals;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compares the bounds of one table's partitions. It says that two overlap only if their literals show it in every session. */
record PartitionBounds(Catalog catalog, PartitionKey key) {
    private static final Set<Integer> STRINGS = Set.of(Oid.TEXT, Oid.VARCHAR, Oid.BPCHAR, Oid.NAME);

    /** How one value lies to another. */
    private enum Order {
        LESS,
        EQUAL,
        GREATER,
        UNKNOWN;

        static Order of(int comparison) {
            return comparison < 0 ? LESS : comparison == 0 ? EQUAL : GREATER;
        }
    }

    /** Returns -1 for MINVALUE, 1 for MAXVALUE, and otherwise 0. */
    static int infinity(Expression value) {
        return value.equals(ColumnRef.of("minvalue")) ? -1 : value.equals(ColumnRef.of("maxvalue")) ? 1 : 0;
    }

    boolean isEmpty(PartitionBound.Range range) {
        Order order = compare(range.from(), range.to());
        return order == Order.EQUAL || order == Order.GREATER;
    }

    boolean overlap(PartitionBound one, PartitionBound other) {
        return switch (one) {
            case PartitionBound.Default rest -> other instanceof PartitionBound.Default;
            case PartitionBound.Hash own ->
                other instanceof PartitionBound.Hash its
                        && (own.remainder() - its.remainder()) % Math.min(own.modulus(), its.modulus()) == 0;
            case PartitionBound.In own ->
                other instanceof PartitionBound.In its
                        && own.values().stream()
                                .anyMatch(value -> its.values().stream()
                                        .anyMatch(taken -> compare(value, taken, 0) == Order.EQUAL));
            case PartitionBound.Range own ->
                other instanceof PartitionBound.Range its
                        && compare(own.from(), its.to()) == Order.LESS
                        && compare(its.from(), own.to()) == Order.LESS;
        };
    }

    private Order compare(List<Expression> left, List<Expression> right) {
        return IntStream.range(0, left.size())
                .mapToObj(index -> compare(left.get(index), right.get(index), index))
                .filter(order -> order != Order.EQUAL)
                .findFirst()
                .orElse(Order.EQUAL);
    }

    private Order compare(Expression left, Expression right, int column) {
        if (infinity(left) != 0 || infinity(right) != 0) {
            return Order.of(infinity(left) - infinity(right));
        }
        if (left.equals(Literal.NULL) || right.equals(Literal.NULL)) {
            return left.equals(right) ? Order.EQUAL : Order.UNKNOWN;
        }
        return left instanceof Literal one
                        && right instanceof Literal other
                        && !key.ownOrder()
                        && key.type(column).isInferred()
                ? compare(
                        one.value(),
                        other.value(),
                        catalog.baseType(key.type(column).oid()))
                : Order.UNKNOWN;
    }

    /** The order of strings depends on the collation. */
    private static Order compare(String left, String right, PgType type) {
        if (type.kind() == PgType.Kind.ENUM) {
            return type.labels().containsAll(List.of(left, right))
                    ? Order.of(type.labels().indexOf(left) - type.labels().indexOf(right))
                    : Order.UNKNOWN;
        }
        if (STRINGS.contains(type.oid())) {
            return left.equals(right) ? Order.EQUAL : Order.UNKNOWN;
        }
        // Two times without a zone are taken to have been written in the same one.
        int readAs = type.oid() == Oid.TIMESTAMPTZ
                        && Stream.of(left, right).allMatch(text -> text.matches("\\d{4}-\\d\\d-\\d\\d[ T\\d:.]*"))
                ? Oid.TIMESTAMP
                : type.oid();
        return Literals.parse(readAs, left)
                .flatMap(one -> Literals.parse(readAs, right)
                        .map(other -> Order.of(Types.find(readAs).orElseThrow().compare(one, other))))
                .orElse(Order.UNKNOWN);
    }
}
