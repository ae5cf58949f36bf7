package dev.neki.parser.json;

import dev.neki.parser.Parser;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.plpgsql.Body;
import java.util.List;

/**
 * Writes a node as an object with its record's name under {@code node}, and its components under their names. Those that
 * are null or false are left out. A qualified name is an array of its parts, and a position is an offset.
 *
 * <pre>
 * {"node":"ColumnRef","names":["t","a"],"position":7}
 * </pre>
 */
public final class TreeJson {
    private TreeJson() {}

    /** Returns any tree as JSON on one line. */
    public static String write(Node tree) {
        return TreeWriter.write(tree);
    }

    /**
     * Reads a statement, an expression, a type or a PL/pgSQL body. Only a tree that the parser gives for its own SQL is
     * accepted, so JSON from outside cannot hide SQL in a number or an operator's name.
     *
     * @throws IllegalArgumentException with the cause, and where it lies
     */
    public static <T extends Node> T read(String json, Class<T> type) {
        T tree = TreeReader.read(json, type);
        if (!(tree instanceof Statement
                || tree instanceof Expression
                || tree instanceof TypeName
                || tree instanceof Body)) {
            throw new IllegalArgumentException(
                    "only a statement, an expression, a type or a PL/pgSQL body can be read");
        }
        List<? extends Node> parsed;
        try {
            parsed = parseLike(tree, tree.toSql());
        } catch (RuntimeException malformed) {
            throw new IllegalArgumentException(
                    "the tree is not valid SQL, or lacks a component: " + malformed.getMessage(), malformed);
        }
        if (!parsed.equals(List.of(tree))) {
            throw new IllegalArgumentException("the tree is not the one that its own SQL parses to: " + tree.toSql());
        }
        return tree;
    }

    private static List<? extends Node> parseLike(Node tree, String sql) {
        return switch (tree) {
            case Statement statement -> Parser.parse(sql);
            case Expression expression -> List.of(Parser.parseExpression(sql));
            case TypeName name -> List.of(Parser.parseTypeName(sql));
            default -> List.of(Plpgsql.parse(sql));
        };
    }
}
