package dev.neki.planner.typing;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What the arguments of one call make of {@code anyelement}, {@code anycompatible} and the like. */
public final class Polymorphism {
    private final TypeRules rules;
    private final Catalog catalog;
    private final List<Integer> compatibles = new ArrayList<>();
    private int element;
    private int array;
    private int range;
    private int compatible;
    private int compatibleRange;
    private boolean consistent = true;

    private Polymorphism(TypeRules rules) {
        this.rules = rules;
        this.catalog = rules.catalog();
    }

    public static boolean isGeneric(int type) {
        return switch (type) {
            case Oid.ANYELEMENT,
                    Oid.ANYARRAY,
                    Oid.ANYNONARRAY,
                    Oid.ANYENUM,
                    Oid.ANYRANGE,
                    Oid.ANYMULTIRANGE,
                    Oid.ANYCOMPATIBLE,
                    Oid.ANYCOMPATIBLEARRAY,
                    Oid.ANYCOMPATIBLENONARRAY,
                    Oid.ANYCOMPATIBLERANGE,
                    Oid.ANYCOMPATIBLEMULTIRANGE -> true;
            default -> false;
        };
    }

    /** Matches the arguments' types with the declared ones, and is empty if they contradict each other. */
    public static Optional<Polymorphism> match(TypeRules rules, List<Integer> actual, List<Integer> declared) {
        Polymorphism match = new Polymorphism(rules);
        for (int index = 0; index < actual.size(); index++) {
            if (actual.get(index) != Oid.UNKNOWN && isGeneric(declared.get(index))) {
                match.observe(actual.get(index), declared.get(index));
            }
        }
        match.conclude(declared);
        return match.consistent ? Optional.of(match) : Optional.empty();
    }

    /** Returns the type that a declared type stands for in this call. */
    public int resolve(int declared) {
        int resolved = switch (declared) {
            case Oid.ANYELEMENT, Oid.ANYNONARRAY, Oid.ANYENUM -> element;
            case Oid.ANYARRAY -> array != 0 ? array : arrayOf(element);
            case Oid.ANYRANGE -> range;
            case Oid.ANYMULTIRANGE -> multirangeOf(range);
            case Oid.ANYCOMPATIBLE, Oid.ANYCOMPATIBLENONARRAY -> compatible;
            case Oid.ANYCOMPATIBLEARRAY -> arrayOf(compatible);
            case Oid.ANYCOMPATIBLERANGE -> compatibleRange;
            case Oid.ANYCOMPATIBLEMULTIRANGE -> multirangeOf(compatibleRange);
            default -> declared;
        };
        if (resolved == 0) {
            throw new BindException(
                    BindException.DATATYPE_MISMATCH,
                    "could not determine polymorphic type " + rules.describe(declared) + " from the arguments");
        }
        return resolved;
    }

    private void observe(int actual, int declared) {
        PgType base = catalog.baseType(actual);
        switch (declared) {
            case Oid.ANYARRAY -> {
                array = agree(array, base.oid());
                // The statistics catalogs have columns of the type anyarray itself.
                if (base.oid() != Oid.ANYARRAY) {
                    element = agree(element, base.element());
                }
            }
            case Oid.ANYRANGE -> range = agree(range, rangeType(base));
            case Oid.ANYMULTIRANGE -> range = agree(range, base.range());
            case Oid.ANYCOMPATIBLE, Oid.ANYCOMPATIBLENONARRAY -> compatibles.add(actual);
            case Oid.ANYCOMPATIBLEARRAY -> compatibles.add(agree(0, base.element()));
            case Oid.ANYCOMPATIBLERANGE -> compatibleRange = agree(compatibleRange, rangeType(base));
            case Oid.ANYCOMPATIBLEMULTIRANGE -> compatibleRange = agree(compatibleRange, base.range());
            default -> element = agree(element, actual);
        }
    }

    private void conclude(List<Integer> declared) {
        if (!consistent) {
            return;
        }
        if (range != 0) {
            element = agree(element, catalog.type(range).subtype());
        }
        if (compatibleRange != 0) {
            compatibles.add(catalog.type(compatibleRange).subtype());
        }
        compatible = compatibles.isEmpty()
                ? Oid.TEXT
                : agree(0, rules.reachableCommon(compatibles).orElse(0));
        if (compatibleRange != 0) {
            compatible = agree(compatible, catalog.type(compatibleRange).subtype());
        }
        boolean isEnum = element != 0 && catalog.type(element).kind() == PgType.Kind.ENUM;
        if ((declared.contains(Oid.ANYNONARRAY) && rules.element(element) != 0)
                || (declared.contains(Oid.ANYCOMPATIBLENONARRAY) && rules.element(compatible) != 0)
                || (declared.contains(Oid.ANYENUM) && !isEnum)) {
            consistent = false;
        }
    }

    private int agree(int known, int found) {
        if (found == 0 || (known != 0 && known != found)) {
            consistent = false;
        }
        return found;
    }

    private static int rangeType(PgType type) {
        return type.kind() == PgType.Kind.RANGE ? type.oid() : 0;
    }

    private int arrayOf(int type) {
        return type == 0 ? 0 : catalog.type(type).array();
    }

    private int multirangeOf(int type) {
        return type == 0 ? 0 : catalog.type(type).multirange();
    }
}
