package dev.neki.planner.schema;

import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.plan.BindException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The statements that a script has prepared, from which CREATE TABLE AS EXECUTE takes its columns. */
final class PreparedQueries {
    private static final String UNDEFINED_STATEMENT = "26000";

    private final Map<String, SessionStatement.Prepare> byName = new HashMap<>();

    void add(SessionStatement.Prepare prepare) {
        byName.put(prepare.name(), prepare);
    }

    /** Returns a query with the columns of a table's source, which is a query or an EXECUTE. */
    Query queryOf(Statement source) {
        if (!(source instanceof SessionStatement.Execute execute)) {
            return (Query) source;
        }
        SessionStatement.Prepare prepare = byName.get(execute.name());
        if (prepare == null) {
            throw new BindException(
                    UNDEFINED_STATEMENT, "prepared statement \"" + execute.name() + "\" does not exist");
        }
        if (!(prepare.statement() instanceof Query query)) {
            throw new BindException(BindException.WRONG_OBJECT_TYPE, "prepared statement is not a SELECT");
        }
        // A cast would give such a column the name of its type.
        Node named = Trees.rewrite(
                query,
                node -> node instanceof SelectItem item
                                && item.alias() == null
                                && item.expression() instanceof Parameter
                        ? new SelectItem(item.expression(), "?column?")
                        : node);
        return (Query) Trees.rewrite(
                named,
                node -> node instanceof Parameter parameter ? standIn(parameter, prepare.parameterTypes()) : node);
    }

    /** A parameter without a declared type takes it from where it stands, as NULL does. */
    private static Node standIn(Parameter parameter, List<TypeName> declared) {
        return parameter.number() > declared.size()
                ? Literal.NULL
                : new Cast(Literal.NULL, declared.get(parameter.number() - 1));
    }
}
