package dev.neki.planner.typing;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalar.Cast.Method;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgCast.Context;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.TypeNames;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** What can be said of types alone: which convert to which, and which one several have in common. */
public record TypeRules(Catalog catalog) {
    private static final char STRING_CATEGORY = 'S';

    /** One way to convert a type, with the OID of its function if it has one. */
    record Path(Method method, int function) {}

    public int base(int type) {
        return type == 0 ? 0 : catalog.baseType(type).oid();
    }

    /** Returns the type beneath any domains, with the modifier that they give it. */
    public SqlType base(SqlType type) {
        SqlType base = type;
        while (base.isInferred() && catalog.type(base.oid()).kind() == PgType.Kind.DOMAIN) {
            PgType domain = catalog.type(base.oid());
            base = new SqlType(domain.base(), domain.baseTypmod(), base.collation());
        }
        return base;
    }

    /** Returns the element type of an array or of a domain over one, or 0. */
    public int element(int type) {
        return type == 0 ? 0 : catalog.baseType(type).element();
    }

    /** Returns the type with its own collation and no modifier. */
    public SqlType plain(int type) {
        return type == 0
                ? SqlType.UNINFERRED
                : new SqlType(type, -1, catalog.type(type).collation());
    }

    /** Returns the type of a value computed from {@code operands}, whose collation it takes. */
    public SqlType derived(int type, List<Scalar> operands) {
        SqlType plain = plain(type);
        boolean inherits = plain.collation() != 0
                && operands.stream().anyMatch(operand -> operand.type().collation() != 0);
        return inherits ? plain.withCollation(Scalars.collation(operands)) : plain;
    }

    public boolean isComposite(int type) {
        return type != 0 && catalog.baseType(type).kind() == PgType.Kind.COMPOSITE;
    }

    /** Tells whether values of the type can be grouped. */
    public boolean hasEquality(int type) {
        if (type == 0 || type == Oid.RECORD) {
            return false;
        }
        PgType base = catalog.baseType(type);
        if (base.isArray()) {
            return hasEquality(base.element());
        }
        return switch (base.kind()) {
            case ENUM, RANGE, MULTIRANGE -> true;
            case COMPOSITE ->
                catalog.relation(base.relation()).columns().stream().allMatch(field -> hasEquality(field.type()));
            case BASE, DOMAIN, PSEUDO ->
                base.oid() == Oid.VARCHAR || base.indexMethods().contains("btree");
        };
    }

    /** Tells whether a value converts in the context. The target is not polymorphic. */
    public boolean converts(int source, int target, Context context) {
        return source == target
                || target == Oid.ANY
                || source == Oid.UNKNOWN
                || path(source, target, context).isPresent()
                || (source == Oid.RECORD && isComposite(target))
                || isRecordOf(source, target)
                || inherits(source, target);
    }

    /** Returns the type that UNION, CASE and the like give to values of these types, if their categories agree. */
    public OptionalInt common(List<Integer> types) {
        int first = types.getFirst();
        if (types.contains(0)) {
            return OptionalInt.of(0);
        }
        if (first != Oid.UNKNOWN && types.stream().allMatch(type -> type == first)) {
            return OptionalInt.of(first);
        }
        PgType chosen = catalog.baseType(first);
        for (int type : types) {
            PgType next = catalog.baseType(type);
            if (next.oid() == Oid.UNKNOWN || next.oid() == chosen.oid()) {
                continue;
            }
            if (chosen.oid() != Oid.UNKNOWN && next.category() != chosen.category()) {
                return OptionalInt.empty();
            }
            if (chosen.oid() == Oid.UNKNOWN || (!chosen.preferred() && widens(chosen.oid(), next.oid()))) {
                chosen = next;
            }
        }
        return OptionalInt.of(chosen.oid() == Oid.UNKNOWN ? Oid.TEXT : chosen.oid());
    }

    /** Returns the common type only if each of the types converts to it implicitly. */
    public OptionalInt reachableCommon(List<Integer> types) {
        return common(types).stream()
                .filter(common -> common != 0)
                .filter(common -> types.stream().allMatch(type -> converts(type, common, Context.IMPLICIT)))
                .findFirst();
    }

    /** Returns the type's name for an error message. */
    public String describe(int type) {
        return type == 0 ? "unknown" : new TypeNames(catalog).name(type);
    }

    /** Tells whether the source is a composite and the target {@code record}, or both are arrays of those. */
    boolean isRecordOf(int source, int target) {
        return (target == Oid.RECORD && isComposite(source))
                || (target == Oid.RECORD_ARRAY && isComposite(element(source)));
    }

    boolean inherits(int source, int target) {
        return isComposite(source)
                && catalog.type(target).kind() == PgType.Kind.COMPOSITE
                && catalog.withDescendants(catalog.relation(catalog.type(target).relation())).stream()
                        .anyMatch(child -> child.rowType() == base(source));
    }

    Optional<Path> path(int source, int target, Context context) {
        PgType from = catalog.baseType(source);
        PgType to = catalog.baseType(target);
        if (from.oid() == to.oid()) {
            return Optional.of(new Path(Method.RELABEL, 0));
        }
        Optional<PgCast> declared = catalog.cast(from.oid(), to.oid());
        if (declared.isPresent()) {
            return declared.filter(cast -> cast.context().compareTo(context) <= 0)
                    .map(cast -> new Path(method(cast), cast.function()));
        }
        if (from.isArray() && to.isArray() && to.oid() != Oid.OIDVECTOR && to.oid() != Oid.INT2VECTOR) {
            Optional<Path> elements = path(from.element(), to.element(), context);
            if (elements.isPresent()) {
                return Optional.of(new Path(Method.ELEMENTS, elements.get().function()));
            }
        }
        boolean throughText = (context != Context.IMPLICIT && to.category() == STRING_CATEGORY)
                || (context == Context.EXPLICIT && from.category() == STRING_CATEGORY);
        return throughText ? Optional.of(new Path(Method.THROUGH_TEXT, 0)) : Optional.empty();
    }

    private boolean widens(int narrow, int wide) {
        return converts(narrow, wide, Context.IMPLICIT) && !converts(wide, narrow, Context.IMPLICIT);
    }

    private static Method method(PgCast cast) {
        return switch (cast.method()) {
            case FUNCTION -> Method.FUNCTION;
            case INPUT_OUTPUT -> Method.THROUGH_TEXT;
            case BINARY -> Method.RELABEL;
        };
    }
}
