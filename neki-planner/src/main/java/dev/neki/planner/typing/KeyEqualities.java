package dev.neki.planner.typing;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Citext;
import dev.neki.planner.catalog.PgType;
import dev.neki.topology.KeyType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Recognizes the comparisons under which equal values are sure to hash alike.
 *
 * @param choosesShards whether they only serve to choose shards. Then {@code citext} counts too, which the router can hash
 *     but cannot compare
 */
public record KeyEqualities(Catalog catalog, boolean choosesShards) {
    private static final List<KeyType> WIDENING = List.of(KeyType.INT2, KeyType.INT4, KeyType.INT8, KeyType.NUMERIC);

    public KeyEqualities(Catalog catalog) {
        this(catalog, false);
    }

    public static KeyEqualities forShards(Catalog catalog) {
        return new KeyEqualities(catalog, true);
    }

    /** Two columns that a condition makes equal, and so not NULL. */
    public record Pair(Column first, Column second) {}

    /** Returns the pairs that the condition's conjuncts equate, each in both orders. */
    public List<Pair> pairs(Scalar condition) {
        List<Pair> pairs = new ArrayList<>();
        for (Scalar conjunct : Scalars.conjuncts(condition)) {
            if (conjunct instanceof Scalar.Operation operation
                    && isEquality(operation.operator(), operation.operands())) {
                Column left = column(operation.operands().getFirst());
                Column right = column(operation.operands().getLast());
                if (left != null && right != null && hashAlike(left.type(), right.type())) {
                    pairs.add(new Pair(left, right));
                    pairs.add(new Pair(right, left));
                }
            }
        }
        return pairs;
    }

    /** Whether this is Postgres's own equality, under a collation that calls only equal bytes equal. */
    public boolean isEquality(OperatorRef operator, List<Scalar> operands) {
        return (operator.is("=")
                        || (choosesShards
                                && new Citext(catalog)
                                        .isEquality(operator.function().oid())))
                && operands.size() == 2
                && isDeterministic(operands.getFirst().type())
                && isDeterministic(operands.getLast().type());
    }

    /** Whether the type has no collation, or one that calls only equal bytes equal. */
    public boolean isDeterministic(SqlType type) {
        return type.collation() == 0 || catalog.collation(type.collation()).deterministic();
    }

    /** Returns the column whose value the expression has, beneath casts that lose nothing; otherwise null. */
    public @Nullable Column column(Scalar scalar) {
        return switch (scalar) {
            case Column column -> column;
            case Scalar.Cast cast when keepsValue(cast) -> column(cast.value());
            default -> null;
        };
    }

    /** Returns how values of a type are hashed, if it can be a key. */
    public Optional<KeyType> keyType(SqlType type) {
        if (!type.isInferred()) {
            return Optional.empty();
        }
        if (isCaseless(type)) {
            return Optional.of(KeyType.CITEXT);
        }
        return isEnum(type)
                ? Optional.of(KeyType.TEXT)
                : KeyType.ofOid(catalog.baseType(type.oid()).oid());
    }

    /** Whether values of the two types that are equal hash alike. */
    public boolean hashAlike(SqlType first, SqlType second) {
        return keyType(first)
                .flatMap(type -> keyType(second).filter(type::hashesLike))
                .isPresent();
    }

    /** Returns the type of an array's elements, which is uninferred if the array's is. */
    public SqlType element(SqlType array) {
        return SqlType.of(array.isInferred() ? catalog.baseType(array.oid()).element() : 0);
    }

    public boolean isCaseless(SqlType type) {
        return choosesShards && type.isInferred() && new Citext(catalog).isType(catalog.baseType(type.oid()));
    }

    public boolean isEnum(SqlType type) {
        return type.isInferred() && catalog.baseType(type.oid()).kind() == PgType.Kind.ENUM;
    }

    /** Whether a cast gives a value that equals its operand, and hashes alike. */
    public boolean keepsValue(Scalar.Cast cast) {
        KeyType source = keyType(cast.value().type()).orElse(null);
        KeyType target = keyType(cast.type()).orElse(null);
        if (source == null || target == null || cast.type().modifier() >= 0) {
            return false;
        }
        FunctionRef function = cast.function();
        return function == null
                ? cast.method() == Scalar.Cast.Method.RELABEL && source.hashesLike(target)
                : function.isBuiltIn() && source.isInteger() && WIDENING.indexOf(target) > WIDENING.indexOf(source);
    }
}
