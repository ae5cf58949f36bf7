package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.clock.NowLiteral;
import dev.neki.planner.typing.Expressions;
import dev.neki.planner.typing.TypeRules;

/**
 * Spells out the {@code now()} in expressions that read the clock without calling it, so that they get the router's time.
 *
 * <pre>
 * age(born)           =&gt;    age(now()::date::timestamp, born)
 * 'now'::text::date   =&gt;    now()::date
 * note::timestamp     =&gt;    regexp_replace(note, '^now$', to_char(now(), ...))::timestamp
 * </pre>
 */
record HiddenClocks(Binding binding) {
    private static final int C_COLLATION = 950;

    Scalar call(Scalar.Call call) {
        if (!call.function().is("age")
                || call.arguments().size() != 1
                || !NowLiteral.isReadBy(call.arguments().getFirst().type().oid())) {
            return call;
        }
        Expressions expressions = new Expressions(binding.catalog());
        Scalar since = call.arguments().getFirst();
        Scalar today = expressions.cast(expressions.call("now"), SqlType.of(Oid.DATE));
        return expressions.call(
                "age", expressions.cast(today, SqlType.of(since.type().oid())), since);
    }

    /** Returns what to cast to the type in place of a value. */
    Scalar beforeCast(Scalar value, SqlType target) {
        TypeRules rules = binding.rules();
        int source = value.type().oid();
        if (source == 0
                || !NowLiteral.isReadBy(rules.base(target.oid()))
                || binding.catalog().baseType(source).category() != 'S'
                || binding.catalog()
                        .cast(rules.base(source), rules.base(target.oid()))
                        .isPresent()) {
            return value;
        }
        Expressions expressions = new Expressions(binding.catalog());
        int type = rules.base(target.oid());
        if (value instanceof Scalar.Constant constant) {
            if (constant.text() == null || !NowLiteral.matches(type, constant.text())) {
                return value;
            }
            if (!NowLiteral.hasParts(type)) {
                return expressions.call("now");
            }
        }
        if (binding.isInCode()) {
            // Nothing is generated from such a tree, and its analysis has a rule for the cast.
            return value;
        }
        Scalar text = expressions.cast(value, SqlType.TEXT);
        // Regular expressions fail under a nondeterministic collation.
        Scalar plain = text.type().collation() == SqlType.DEFAULT_COLLATION
                ? text
                : new Scalar.Collate(text, SqlType.TEXT.withCollation(C_COLLATION));
        return expressions.spellingOutNow(plain, type, expressions.call("now"));
    }
}
