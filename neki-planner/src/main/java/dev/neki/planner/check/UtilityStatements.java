package dev.neki.planner.check;

import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SetOperation;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import java.util.Optional;

/** Tells utility statements from queries and writes, and finds the query inside one. */
public final class UtilityStatements {
    private UtilityStatements() {}

    /** Whether a statement is neither a query nor a write. SELECT INTO is a query by its syntax, and DDL by its meaning. */
    public static boolean isOne(Statement statement) {
        return !(statement instanceof Modification) && (!(statement instanceof Query query) || hasInto(query));
    }

    /** Returns the statement that a utility statement explains, declares, copies or stores. */
    public static Optional<Statement> inner(Statement statement) {
        return Optional.ofNullable(
                switch (statement) {
                    case Explain explain -> explain.statement();
                    case CursorStatement.Declare declare -> declare.query();
                    case Copy copy -> copy.query();
                    case CreateTableAs create -> create.source();
                    case CreateView view when !view.recursive() -> view.query();
                    case Query query ->
                        (Query) Trees.rewrite(
                                query, node -> node instanceof Select select ? select.withInto(null) : node);
                    default -> null;
                });
    }

    private static boolean hasInto(Query query) {
        Query first = query;
        while (first instanceof SetOperation operation) {
            first = operation.operands().getFirst();
        }
        return first instanceof Select select && select.into() != null;
    }
}
