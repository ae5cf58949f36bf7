package dev.neki.parser;

import dev.neki.parser.ast.ArrayConstructor;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.InList;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Values;
import java.util.HexFormat;
import java.util.List;

/**
 * A hash that statements share if they differ only in layout, comments, constants and parameters, and in how many of
 * those an IN list or ARRAY holds, or how many like rows VALUES has. The constants of a utility statement do count.
 * The hash may change between versions of this library.
 */
public record Fingerprint(long value) {
    private static final long FNV_OFFSET = 0xcbf29ce484222325L;
    private static final long FNV_PRIME = 0x100000001b3L;
    private static final Parameter ANY_VALUE = new Parameter(1);

    /** Returns a statement's fingerprint. */
    public static Fingerprint of(Statement statement) {
        String normal = Trees.rewrite(Parameterized.of(statement).statement(), Fingerprint::normalize)
                .toSql();
        long hash = FNV_OFFSET;
        for (int index = 0; index < normal.length(); index++) {
            hash = (hash ^ normal.charAt(index)) * FNV_PRIME;
        }
        return new Fingerprint(hash);
    }

    private static Node normalize(Node node) {
        return switch (node) {
            case Parameter unused -> ANY_VALUE;
            case Literal literal when literal.kind() == Literal.Kind.NULL -> ANY_VALUE;
            case InList list
            when areValues(list.items()) -> new InList(list.operand(), List.of(ANY_VALUE), list.negated());
            case ArrayConstructor array when areValues(array.elements()) -> new ArrayConstructor(List.of(ANY_VALUE));
            case Values values
            when values.rows().stream().allMatch(values.rows().getFirst()::equals) ->
                new Values(values.with(), values.rows().subList(0, 1), values.clauses());
            default -> node;
        };
    }

    private static boolean areValues(List<Expression> items) {
        return items.stream().allMatch(Parameter.class::isInstance);
    }

    /** Returns the hash as 16 hexadecimal digits. */
    @Override
    public String toString() {
        return HexFormat.of().toHexDigits(value);
    }
}
