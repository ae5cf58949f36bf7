package dev.neki.planner.typing;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalar.Cast;
import dev.neki.planner.bound.Scalar.Cast.Method;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCast.Context;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Converts expressions to other types, with the casts that Postgres would add. */
public final class Conversions {
    private final Catalog catalog;
    private final TypeRules rules;
    private final Consumer<Scalar.Parameter> inferred;

    /** Makes conversions that tell {@code inferred} of each untyped parameter to which they give a type. */
    public Conversions(TypeRules rules, Consumer<Scalar.Parameter> inferred) {
        this.catalog = rules.catalog();
        this.rules = rules;
        this.inferred = inferred;
    }

    /** Values that have been brought to one type. */
    public record Unified(List<Scalar> values, SqlType type) {}

    /** Converts as CAST does. */
    public Scalar cast(Scalar value, SqlType target) {
        if (!value.type().isInferred()) {
            return new Cast(value, typed(target, value), Method.OTHER, null, true);
        }
        require(value, target.oid(), Context.EXPLICIT, BindException.CANNOT_COERCE, "cannot cast type %s to %s");
        return convert(value, target, Context.EXPLICIT);
    }

    /** Converts as storing in a column does. {@code place} names the column or the clause, for an error. */
    public Scalar assign(Scalar value, SqlType target, String place) {
        if (!value.type().isInferred() || !target.isInferred()) {
            return value;
        }
        String message = place.replace("%", "%%") + " must be of type %2$s, not of type %1$s";
        require(value, target.oid(), Context.ASSIGNMENT, BindException.DATATYPE_MISMATCH, message);
        return convert(value, target, Context.ASSIGNMENT);
    }

    /** Converts as passing an argument does, which keeps the modifier of a value that has the type already. */
    public Scalar implicit(Scalar value, int target) {
        int source = value.type().oid();
        if (source == target || source == 0 || target == 0 || target == Oid.ANY || Polymorphism.isGeneric(target)) {
            return value;
        }
        require(value, target, Context.IMPLICIT, BindException.CANNOT_COERCE, "could not convert type %s to %s");
        return convert(value, SqlType.of(target), Context.IMPLICIT);
    }

    public Scalar condition(Scalar value, String clause) {
        return assign(value, SqlType.BOOLEAN, "argument of " + clause);
    }

    /** Makes text of a literal or parameter that nothing has given a type. */
    public Scalar settle(Scalar value) {
        return value.type().oid() == Oid.UNKNOWN ? implicit(value, Oid.TEXT) : value;
    }

    /** Brings values to their common type. The first has the most say. */
    public Unified unify(List<Scalar> values, String construct) {
        List<Integer> types = values.stream().map(value -> value.type().oid()).toList();
        int common = rules.common(types)
                .orElseThrow(() -> new BindException(
                        BindException.DATATYPE_MISMATCH,
                        construct + " types "
                                + String.join(
                                        " and ",
                                        types.stream()
                                                .distinct()
                                                .map(rules::describe)
                                                .toList())
                                + " cannot be matched"));
        List<Scalar> converted =
                values.stream().map(value -> implicit(value, common)).toList();
        return new Unified(converted, rules.derived(common, converted).withModifier(commonModifier(converted)));
    }

    /** Returns the modifier that all the values have, or -1. */
    public static int commonModifier(List<Scalar> values) {
        SqlType first =
                values.isEmpty() ? SqlType.UNINFERRED : values.getFirst().type();
        boolean same = values.stream()
                .map(Scalar::type)
                .allMatch(type -> type.oid() == first.oid() && type.modifier() == first.modifier());
        return same ? first.modifier() : -1;
    }

    private void require(Scalar value, int target, Context context, String sqlState, String message) {
        int source = value.type().oid();
        if (!Polymorphism.isGeneric(target) && !rules.converts(source, target, context)) {
            throw new BindException(sqlState, message.formatted(rules.describe(source), rules.describe(target)));
        }
    }

    private Scalar convert(Scalar value, SqlType target, Context context) {
        if (value instanceof Scalar.Collate collate) {
            Scalar converted = convert(collate.value(), target, context);
            return catalog.type(target.oid()).isCollatable()
                    ? new Scalar.Collate(
                            converted,
                            converted.type().withCollation(collate.type().collation()))
                    : converted;
        }
        if (target.oid() == Oid.ANY
                || Polymorphism.isGeneric(target.oid())
                || rules.isRecordOf(value.type().oid(), target.oid())) {
            return value;
        }
        boolean explicit = context == Context.EXPLICIT;
        if (value.type().oid() == target.oid()) {
            return modify(value, target.modifier(), explicit);
        }
        if (value.type().oid() == Oid.UNKNOWN && value instanceof Scalar.Parameter parameter) {
            Scalar.Parameter typed = new Scalar.Parameter(parameter.number(), rules.plain(target.oid()));
            inferred.accept(typed);
            return modify(typed, target.modifier(), explicit);
        }
        SqlType base = rules.base(target);
        Scalar converted = modify(changeType(value, base, context), base.modifier(), explicit);
        return base.oid() == target.oid()
                ? converted
                : new Cast(converted, typed(target, value), Method.DOMAIN, null, explicit);
    }

    private Scalar changeType(Scalar value, SqlType target, Context context) {
        int source = value.type().oid();
        if (source == target.oid()) {
            return value;
        }
        if (source == Oid.UNKNOWN && value instanceof Scalar.Constant literal) {
            // An interval's modifier says what a bare number counts, so the input function must see it.
            int modifier = target.oid() == Oid.INTERVAL ? target.modifier() : -1;
            return new Scalar.Constant(
                    literal.text(), rules.plain(target.oid()).withModifier(modifier), literal.position());
        }
        if (source == Oid.RECORD && value instanceof Scalar.Row row && rules.isComposite(target.oid())) {
            return composite(row, target.oid(), context);
        }
        boolean explicit = context == Context.EXPLICIT;
        SqlType unmodified = typed(target.withModifier(-1), value);
        Optional<TypeRules.Path> path = rules.path(source, target.oid(), context);
        if (path.isEmpty() || path.get().function() == 0) {
            Method method = path.map(TypeRules.Path::method).orElse(Method.OTHER);
            return new Cast(value, unmodified, method, null, explicit);
        }
        PgFunction function = catalog.function(path.get().function());
        FunctionRef reference = Expressions.reference(function);
        // A function such as bit(integer, length) needs the modifier itself: applying it afterwards is too late.
        SqlType type = function.argumentTypes().size() > 1 ? unmodified.withModifier(target.modifier()) : unmodified;
        return new Cast(value, type, path.get().method(), reference, explicit);
    }

    private Scalar composite(Scalar.Row row, int target, Context context) {
        List<Attribute> fields =
                catalog.relation(catalog.type(target).relation()).columns();
        if (fields.size() != row.fields().size()) {
            throw new BindException(
                    BindException.CANNOT_COERCE, "cannot cast type record to " + rules.describe(target));
        }
        List<Scalar> converted = new ArrayList<>();
        for (int index = 0; index < fields.size(); index++) {
            Scalar value = row.fields().get(index);
            SqlType type = SqlType.of(fields.get(index).type())
                    .withModifier(fields.get(index).typmod());
            converted.add(context == Context.EXPLICIT ? cast(value, type) : assign(value, type, "a row's field"));
        }
        return new Scalar.Row(List.copyOf(converted), List.of(), SqlType.of(target));
    }

    private static Scalar modify(Scalar value, int modifier, boolean explicit) {
        if (value.type().modifier() == modifier || (modifier < 0 && !explicit)) {
            return value;
        }
        Method method = modifier < 0 ? Method.RELABEL : Method.MODIFIER;
        return new Cast(value, value.type().withModifier(modifier), method, null, explicit);
    }

    private SqlType typed(SqlType target, Scalar value) {
        SqlType plain = rules.plain(target.oid());
        boolean domainCollates =
                plain.collation() != SqlType.DEFAULT_COLLATION && rules.base(plain.oid()) != plain.oid();
        return (domainCollates ? plain : rules.derived(target.oid(), List.of(value))).withModifier(target.modifier());
    }
}
