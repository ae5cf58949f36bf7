package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.INVALID_PARAMETER_VALUE;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.PgType;
import java.util.List;

/** Checks the lengths and precisions of the types that a statement names. */
record TypeNameRules(CatalogNames names) {
    private static final int MAX_CHARACTERS = 10_485_760;
    private static final int MAX_DIGITS = 1000;

    void check(Statement statement) {
        Trees.walk(statement, node -> {
            if (node instanceof TypeName name && !name.modifiers().isEmpty()) {
                names.catalog()
                        .type(names.schemasFor(name.name()), name.name().name())
                        .ifPresent(type -> check(type, name.modifiers()));
            }
            return true;
        });
    }

    private static void check(PgType type, List<Expression> modifiers) {
        switch (type.oid()) {
            case Oid.VARCHAR, Oid.BPCHAR ->
                requireBetween(modifiers.getFirst(), 1, MAX_CHARACTERS, "length for type " + type.name());
            case Oid.BIT, Oid.VARBIT ->
                requireBetween(modifiers.getFirst(), 1, MAX_CHARACTERS * Byte.SIZE, "length for type " + type.name());
            case Oid.NUMERIC -> {
                rejectIf(modifiers.size() > 2, INVALID_PARAMETER_VALUE, "invalid NUMERIC type modifier");
                requireBetween(modifiers.getFirst(), 1, MAX_DIGITS, "NUMERIC precision");
                requireBetween(modifiers.getLast(), -MAX_DIGITS, MAX_DIGITS, "NUMERIC scale");
            }
            case Oid.TIME, Oid.TIMETZ, Oid.TIMESTAMP, Oid.TIMESTAMPTZ, Oid.INTERVAL -> {}
            // A shell type, or a base type of an extension's, may take any.
            default ->
                rejectIf(
                        type.isBuiltIn()
                                ? !type.isArray()
                                : type.kind() != PgType.Kind.BASE && type.kind() != PgType.Kind.PSEUDO,
                        SYNTAX_ERROR,
                        "type modifier is not allowed for type \"%s\"",
                        type.name());
        }
    }

    private static void requireBetween(Expression modifier, int least, int most, String what) {
        if (modifier instanceof Literal number && number.kind() == Literal.Kind.INTEGER) {
            int value = Integer.parseInt(number.value());
            rejectIf(
                    value < least || value > most,
                    INVALID_PARAMETER_VALUE,
                    "%s must be between %d and %d",
                    what,
                    least,
                    most);
        }
    }
}
