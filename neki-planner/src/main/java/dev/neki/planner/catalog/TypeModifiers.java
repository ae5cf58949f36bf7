package dev.neki.planner.catalog;

import dev.neki.eval.type.NumericModifier;
import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.IntervalFields;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;

/** Packs and prints the modifiers of built-in types, such as the {@code (12, 2)} of a numeric. */
public final class TypeModifiers {
    private static final int HEADER = 4;
    private static final int MAX_PRECISION = 6;
    private static final int ANY_PRECISION = 0xFFFF;

    private TypeModifiers() {}

    /** Packs the numbers in a type's parentheses. It is empty for a type whose packing only Postgres knows. */
    public static OptionalInt pack(int type, List<Integer> numbers) {
        int first = numbers.getFirst();
        int scale = numbers.size() > 1 ? numbers.get(1) : 0;
        return switch (type) {
            case Oid.VARCHAR, Oid.BPCHAR -> OptionalInt.of(first + HEADER);
            case Oid.BIT, Oid.VARBIT -> OptionalInt.of(first);
            case Oid.NUMERIC -> OptionalInt.of(new NumericModifier(first, scale).pack());
            case Oid.TIME, Oid.TIMETZ, Oid.TIMESTAMP, Oid.TIMESTAMPTZ -> OptionalInt.of(Math.min(first, MAX_PRECISION));
            case Oid.INTERVAL ->
                OptionalInt.of((first << 16) | (numbers.size() > 1 ? Math.min(scale, MAX_PRECISION) : ANY_PRECISION));
            default -> OptionalInt.empty();
        };
    }

    /** Returns what follows the type's name; nothing for a type whose packing only Postgres knows. */
    static String print(int type, int modifier) {
        if (modifier < 0) {
            return "";
        }

        return switch (type) {
            case Oid.VARCHAR, Oid.BPCHAR -> "(" + (modifier - HEADER) + ")";
            case Oid.BIT, Oid.VARBIT, Oid.TIME, Oid.TIMETZ, Oid.TIMESTAMP, Oid.TIMESTAMPTZ -> "(" + modifier + ")";
            case Oid.NUMERIC ->
                "(" + NumericModifier.of(modifier).precision() + ","
                        + NumericModifier.of(modifier).scale() + ")";
            case Oid.INTERVAL -> {
                String fields = Arrays.stream(IntervalFields.values())
                        .filter(each -> each.mask() == modifier >> 16)
                        .map(each -> " " + each.name().replace('_', ' '))
                        .findFirst()
                        .orElse("");
                int precision = modifier & ANY_PRECISION;
                yield fields + (precision == ANY_PRECISION ? "" : "(" + precision + ")");
            }
            default -> "";
        };
    }
}
