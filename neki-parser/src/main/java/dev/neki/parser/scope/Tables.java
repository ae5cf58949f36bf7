package dev.neki.parser.scope;

import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionOption;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Lists and rewrites the relations that a statement names. With no catalog, names are taken as they are written, with or
 * without a schema, and what a view, a function or a string such as {@code 'orders'::regclass} refers to is not seen.
 */
public final class Tables {
    private Tables() {}

    /** Returns every use of a relation, and none of a common table or an alias. */
    public static List<TableUse> uses(Node tree) {
        List<TableUse> uses = new ArrayList<>();
        ScopedTrees.walk(tree, (node, scope) -> {
            if (node instanceof TableRef table && scope.roleOf(table).isRelation()) {
                uses.add(new TableUse(table, scope.roleOf(table)));
            }
            return true;
        });
        return uses;
    }

    /**
     * Makes a statement use other relations. Where a query or a write names one, the old name becomes its alias, so that
     * columns and output names stay as they are.
     *
     * @param newName returns its argument for a relation that stays
     * @throws RewriteException for code in a string, or if a column would come to belong to another table
     */
    public static Statement rename(Statement statement, UnaryOperator<QualifiedName> newName) {
        refuseCodeInStrings(statement);
        return new RenameTables(newName).apply(statement);
    }

    /**
     * Makes a statement read, update and delete only the rows that meet a condition, wherever it names their table. The
     * rows that it inserts, and the values that it stores, are not checked. Nor is this a security barrier: Postgres may
     * evaluate the statement's own expressions on other rows, and an error can show their values.
     *
     * @param condition returns null for a relation that has none. A bare column is the table's; in a subquery, qualify
     *     the table's columns by its name.
     * @throws RewriteException where the condition cannot be applied, as in TRUNCATE, DDL or code in a string
     */
    public static Statement addCondition(Statement statement, Function<QualifiedName, @Nullable Expression> condition) {
        refuseCodeInStrings(statement);
        return new AddCondition(condition).apply(statement);
    }

    private static void refuseCodeInStrings(Statement statement) {
        Trees.walk(statement, node -> {
            if (node instanceof Do || node instanceof FunctionOption.Source) {
                throw new RewriteException("cannot rewrite the tables of code that is given as a string");
            }
            return true;
        });
    }
}
