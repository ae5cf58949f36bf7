package dev.neki.planner.bind;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.TypeModifiers;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.OptionalInt;

/** Resolves the names of types and collations. */
record TypeBinder(Binding binding) {
    /** Returns the type. A modifier that only Postgres can pack is left out; see {@link #isFullyKnown}. */
    SqlType type(TypeName name) {
        PgType element = named(name);
        int oid = name.arrayBounds().isEmpty() ? element.oid() : element.array();
        if (oid == 0) {
            throw undefined("type", name.name(), "[]");
        }
        return binding.rules().plain(oid).withModifier(modifier(element, name).orElse(-1));
    }

    boolean isFullyKnown(TypeName name) {
        return modifier(named(name), name).isPresent();
    }

    int collation(QualifiedName name) {
        return binding.catalog()
                .collation(binding.schemasFor(name), name.name())
                .orElseThrow(() -> undefined("collation", name, ""))
                .oid();
    }

    private PgType named(TypeName name) {
        return binding.catalog()
                .type(binding.schemasFor(name.name()), name.name().name())
                .orElseThrow(() -> undefined("type", name.name(), ""));
    }

    private static OptionalInt modifier(PgType type, TypeName name) {
        List<Expression> modifiers = name.modifiers();
        if (modifiers.isEmpty()) {
            return OptionalInt.of(-1);
        }
        List<Integer> numbers = modifiers.stream()
                .filter(each -> each instanceof Literal literal && literal.kind() == Literal.Kind.INTEGER)
                .map(each -> Integer.valueOf(((Literal) each).value()))
                .toList();
        return numbers.size() == modifiers.size() ? TypeModifiers.pack(type.oid(), numbers) : OptionalInt.empty();
    }

    private static BindException undefined(String what, QualifiedName name, String suffix) {
        return new BindException(
                BindException.UNDEFINED_OBJECT,
                what + " \"" + String.join(".", name.parts()) + suffix + "\" does not exist");
    }
}
