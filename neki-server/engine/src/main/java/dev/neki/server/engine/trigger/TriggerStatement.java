package dev.neki.server.engine.trigger;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.TriggerCall;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A statement of interpreted code, with what only the router knows of the triggers around it written out.
 *
 * <pre>
 * SELECT pg_trigger_depth() FROM added    =&gt;    SELECT 1 FROM (SELECT * FROM unnest($1)) AS added
 * </pre>
 */
public record TriggerStatement(Statement statement, String sql, Bindings bindings) {
    /** Takes the trigger in whose own function the statement stands, if there is one. */
    public static TriggerStatement of(
            Statement statement, String sql, Bindings bindings, @Nullable TriggerCall call, ExecutionContext context) {
        return statement instanceof DdlStatement && !(statement instanceof CreateTableAs)
                ? new TriggerStatement(statement, sql, bindings)
                : EventObjects.of(context).writtenOut(inTriggers(statement, sql, bindings, call, context));
    }

    private static TriggerStatement inTriggers(
            Statement statement, String sql, Bindings bindings, @Nullable TriggerCall call, ExecutionContext context) {
        int depth = TriggerDepth.of(context);
        if (depth == 0) {
            return new TriggerStatement(statement, sql, bindings);
        }
        Set<String> tables =
                new HashSet<>(call == null ? Set.of() : call.transitionTables().keySet());
        Trees.findAll(statement, CommonTable.class).forEach(hiding -> tables.remove(hiding.name()));
        for (Modification write : Trees.findAll(statement, Modification.class)) {
            if (isOneOf(write.table(), tables)) {
                throw new PostgresException(
                        SqlState.FEATURE_NOT_SUPPORTED,
                        "relation \"" + write.table().name().name()
                                + "\" cannot be the target of a modifying statement");
            }
        }
        List<Bindings.Parameter> parameters = new ArrayList<>(bindings.parameters());
        Map<String, Integer> numbers = new HashMap<>();
        Statement rewritten = (Statement) Trees.rewrite(statement, node -> {
            if (node instanceof FunctionCall function && asksForDepth(function)) {
                return new Cast(Literal.of(depth), TypeName.system("int4"));
            }
            if (node instanceof TableRef table && isOneOf(table, tables)) {
                int number = numbers.computeIfAbsent(table.name().name(), name -> {
                    parameters.add(rows(requireNonNull(call), name, context));
                    return parameters.size();
                });
                Query rows = (Query) Parser.parse("SELECT * FROM pg_catalog.unnest($" + number + ")")
                        .getFirst();
                return new DerivedTable(
                        false,
                        rows,
                        requireNonNullElse(table.alias(), Alias.of(table.name().name())));
            }
            return node;
        });
        return rewritten.equals(statement)
                ? new TriggerStatement(statement, sql, bindings)
                : new TriggerStatement(
                        rewritten, rewritten.toSql(), new Bindings(parameters, bindings.resultFormats()));
    }

    private static boolean isOneOf(TableRef table, Set<String> names) {
        return table.name().schema() == null && names.contains(table.name().name());
    }

    private static boolean asksForDepth(FunctionCall call) {
        return call.name().name().equals(TriggerDepth.FUNCTION)
                && call.arguments().isEmpty()
                && requireNonNullElse(call.name().schema(), PgSchema.CATALOG).equals(PgSchema.CATALOG);
    }

    private static Bindings.Parameter rows(TriggerCall call, String name, ExecutionContext context) {
        String array = requireNonNull(call.transitionTables().get(name)).stream()
                .map(row -> '"' + row.replace("\\", "\\\\").replace("\"", "\\\"") + '"')
                .collect(Collectors.joining(",", "{", "}"));
        return Bindings.Parameter.text(
                context.schema().catalog().type(call.table().rowType()).array(), array);
    }
}
