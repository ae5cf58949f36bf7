package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RowConstructor;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.query.TextRoundTrip;
import dev.neki.topology.Placement;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Has the router compute a USING expression that the shards cannot each compute for their own rows. It reads the table under
 * its lock, and the shards look the results up as they rewrite it.
 *
 * <pre>
 * USING id_of(country)    =&gt;    USING ('{"(SE)": "7", "(BR)": "2"}'::jsonb -&gt;&gt; ROW(country)::text)::integer
 * </pre>
 *
 * A volatile expression is looked up by the primary key too.
 */
record ComputedConversions(AlterTable statement, Relation table, ExecutionContext context) {
    private static final int MAX_CHARACTERS = 64 << 20;

    /** The copies of a reference table's row differ in these. */
    private static final Set<String> SYSTEM_COLUMNS = Set.of("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid");

    /** Returns the statement's USING expressions that need the router. */
    static List<Expression> toCompute(AlterTable statement, Relation table, Names names) {
        Placements placements = names.schema().placements();
        List<Expression> needing = Trees.findAll(statement, ColumnChange.SetType.class).stream()
                .flatMap(change -> Stream.ofNullable(change.using()))
                .filter(using -> Trees.findAll(using, Query.class).isEmpty())
                .filter(using -> needsRouter(names.footprints().ofSyntax(using), placements, table))
                .toList();
        boolean readsSystemColumn = needing.stream()
                .flatMap(using -> Trees.findAll(using, ColumnRef.class).stream())
                .anyMatch(column ->
                        !column.star() && SYSTEM_COLUMNS.contains(column.names().getLast()));
        if (readsSystemColumn || (!needing.isEmpty() && placements.catalog().isBoundByPolicies(names.role(), table))) {
            throw refusal();
        }
        return needing;
    }

    private static boolean needsRouter(Footprint code, Placements placements, Relation table) {
        TablePlacement placement = placements.of(table);
        return !code.hosts(placements, placement.shards()).equals(placement.shards())
                || (!table.isTemporary() && code.mayShowHiddenRows(placements))
                || (placement.shards().size() > 1 && code.has(Footprint.Trait.CLOCK))
                || (placement.placement() instanceof Placement.Reference && code.has(Footprint.Trait.VOLATILE));
    }

    /** Returns the statement with a look-up in place of each of these expressions. */
    Statement with(List<Expression> expressions) {
        Broadcast shards = new Broadcast(context);
        String lock = "LOCK TABLE " + statement.table().toSql();
        shards.first(lock, Trait.WRITES);
        if (!table.isTemporary()) {
            shards.rest(lock, Trait.WRITES);
        }
        IdentityHashMap<Node, Node> lookups = new IdentityHashMap<>();
        expressions.forEach(using -> lookups.put(using, lookup(using)));
        return (Statement)
                Trees.rewrite(statement, node -> !lookups.containsKey(node), node -> lookups.getOrDefault(node, node));
    }

    private Expression lookup(Expression using) {
        List<Expression> inputs = inputsOf(using);
        Expression key = new Cast(new RowConstructor(inputs, true, Position.NONE), TypeName.system("text"));
        Select query = Select.of(
                List.of(new SelectItem(key, null), new SelectItem(using, null)), List.of(statement.table()), null);
        try (Execution rows =
                context.execute(query, Bindings.NONE, context.frame().part())) {
            int type = requireNonNull(rows.columns()).getLast().typeOid();
            TextRoundTrip.require(type, context);
            TextRoundTrip.require(table.rowType(), context);
            ObjectNode results = read(rows);
            return new Cast(
                    inputs.isEmpty() ? onlyValue(results) : valueAt(key, results),
                    Names.typeName(context.schema().catalog().type(type)));
        }
    }

    private static Expression onlyValue(ObjectNode results) {
        String text = results.path("()").textValue();
        return text == null ? Literal.NULL : Literal.of(text);
    }

    private static Expression valueAt(Expression key, ObjectNode results) {
        Expression object = new Cast(Literal.of(results.toString()), TypeName.system("jsonb"));
        return FunctionCall.of(QualifiedName.system("jsonb_object_field_text"), List.of(object, key));
    }

    private List<Expression> inputsOf(Expression using) {
        boolean isVolatile = Trees.findAll(using, FunctionCall.class).stream()
                .map(call -> Names.of(context).footprints().ofSyntax(call))
                .anyMatch(code -> code.has(Footprint.Trait.VOLATILE) || code.mayWrite());
        Stream<Expression> primaryKey = table.primaryKey().stream()
                .filter(index -> isVolatile)
                .flatMap(index -> index.keys().stream())
                .map(part -> ColumnRef.of(requireNonNull(part.column())));
        return Stream.concat(Trees.findAll(using, ColumnRef.class).stream(), primaryKey)
                .distinct()
                .toList();
    }

    private static ObjectNode read(Execution rows) {
        ObjectNode results = JsonNodeFactory.instance.objectNode();
        long size = 0;
        for (RowBatch batch = rows.next(); batch != null; batch = rows.next()) {
            for (List<@Nullable String> row : new ShardResult(List.of(batch), "").text()) {
                String key = requireNonNull(row.getFirst());
                if (!results.has(key)) {
                    results.put(key, row.getLast());
                    size += key.length() + String.valueOf(row.getLast()).length();
                }
                if (size > MAX_CHARACTERS || !Objects.equals(results.get(key).textValue(), row.getLast())) {
                    throw refusal();
                }
            }
        }
        return results;
    }

    private static PostgresException refusal() {
        return PostgresException.unsupported(
                "the router cannot compute this USING expression under forced row security, from a system column, for more"
                        + " than 64 MB of different values, or for equal rows that get different ones",
                "Change the type, and then set the values with UPDATE.");
    }
}
