package dev.neki.planner.read;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.rewrite.Conditions;
import dev.neki.planner.rewrite.PruneColumns;
import dev.neki.planner.rewrite.Workspace;
import dev.neki.planner.sql.SqlWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Makes one route read the tables that it scans on another role's behalf through a SECURITY DEFINER function.
 *
 * <pre>
 * orders WHERE id = $1   =&gt;   __neki.read_table($9, 'SELECT total FROM orders WHERE id = $1[1]::bigint', ARRAY[$1::text])
 * </pre>
 *
 * The function has a superuser's rights, so it gets only columns and Postgres's own comparisons. All else, the values
 * compared with included, is computed outside it with the client's rights, as it would be in a view.
 */
final class PermittedReads {
    /** Lower than the numbers of the router's times. */
    private static final int FIRST_NUMBER = -3;

    private static final FunctionRef READ =
            new FunctionRef(0, Placements.INTERNAL_SCHEMA, "read_table", Volatility.STABLE, false, true);
    private static final Set<String> COMPARISONS = Set.of("=", "<", "<=", ">", ">=");

    /** The types whose text reads back exactly under any settings. */
    private static final Set<Integer> PLAIN =
            Set.of(Oid.BOOL, Oid.INT2, Oid.INT4, Oid.INT8, Oid.NUMERIC, Oid.TEXT, Oid.VARCHAR, Oid.UUID);

    /** Those whose text in JSON does. */
    private static final Set<Integer> TIMES = Set.of(Oid.DATE, Oid.TIMESTAMP, Oid.TIMESTAMPTZ);

    private final Workspace workspace;
    private final Map<Integer, RouteParameter> permits = new HashMap<>();

    PermittedReads(Workspace workspace) {
        this.workspace = workspace;
    }

    /** Returns the permits by the numbers of the parameters that stand for them. */
    Map<Integer, RouteParameter> permits() {
        return permits;
    }

    Rel apply(Rel route, List<Column> outputs) {
        return workspace.sideQueries().conceals() ? rewrite(route, PruneColumns.usedIn(route, outputs)) : route;
    }

    private Rel rewrite(Rel rel, Set<Column> used) {
        UnaryOperator<Scalar> inSubqueries = scalar -> Conditions.mapSubqueries(scalar, query -> rewrite(query, used));
        return switch (rel) {
            case Rel.Filter(Rel.Scan scan, Scalar condition)
            when scan.table().reader() != null -> read(scan, Scalars.conjuncts(inSubqueries.apply(condition)), used);
            case Rel.Scan scan when scan.table().reader() != null -> read(scan, new ArrayList<>(), used);
            default -> rel.map(input -> rewrite(input, used), inSubqueries);
        };
    }

    private Rel read(Rel.Scan scan, List<Scalar> conjuncts, Set<Column> used) {
        List<Scalar> arguments = new ArrayList<>();
        List<Scalar> inside = new ArrayList<>();
        for (Scalar test : Conditions.take(conjuncts, conjunct -> isSimple(conjunct, scan))) {
            inside.add(test.map(operand -> column(operand, scan) ? operand : pass(operand, arguments)));
        }
        // A function cannot return rows without columns.
        Assignment present = workspace.ids().assign("present", Scalar.TRUE);
        List<Column> columns = Stream.concat(
                        scan.outputs().stream().filter(used::contains), Stream.of(present.column()))
                .toList();
        Rel rows = Rel.Project.adding(Conditions.filter(scan.readBy(null), inside), List.of(present));
        String sql = new SqlWriter(workspace.catalog()).write(rows, columns).sql();
        Scalar.Parameter permit = new Scalar.Parameter(FIRST_NUMBER - permits.size(), SqlType.TEXT);
        permits.put(permit.number(), new RouteParameter.Permit(sql));
        Scalar values = new Scalar.ArrayOf(
                arguments, SqlType.of(workspace.catalog().type(Oid.TEXT).array()));
        Scalar call =
                new Scalar.Call(READ, List.of(permit, Scalar.Constant.of(sql, SqlType.TEXT), values), SqlType.RECORD);
        Rel.FunctionScan.Item item =
                new Rel.FunctionScan.Item(call, columns.size(), Rel.FunctionScan.Form.DECLARED_RECORD);
        return Conditions.filter(new Rel.FunctionScan(scan.alias(), List.of(item), false, columns), conjuncts);
    }

    private boolean isSimple(Scalar conjunct, Rel.Scan scan) {
        OperatorRef operator = switch (conjunct) {
            case Scalar.Operation test -> test.operator();
            case Scalar.ArrayComparison test -> test.operator();
            default -> null;
        };
        return operator != null
                && operator.function().isBuiltIn()
                && COMPARISONS.stream().anyMatch(operator::is)
                && conjunct.children().stream().allMatch(operand -> column(operand, scan) || canPass(operand, scan));
    }

    private static boolean column(Scalar operand, Rel.Scan scan) {
        Scalar value = operand instanceof Scalar.Cast cast
                        && cast.method() == Scalar.Cast.Method.RELABEL
                        && PLAIN.contains(cast.type().oid())
                ? cast.value()
                : operand;
        return value instanceof Column column && scan.outputs().contains(column);
    }

    private boolean canPass(Scalar value, Rel.Scan scan) {
        SqlType type = value.type();
        if (!type.isInferred() || (type.collation() != 0 && type.collation() != SqlType.DEFAULT_COLLATION)) {
            return false;
        }
        PgType definition = workspace.catalog().type(type.oid());
        return (PLAIN.contains(definition.isArray() ? definition.element() : type.oid()) || TIMES.contains(type.oid()))
                && !Conditions.reads(value, scan.outputs())
                && !Scalars.isVolatile(value)
                && !Scalars.hasExplicitCollation(value);
    }

    /** Adds a value's text to the function's arguments, and returns what reads it there. */
    private Scalar pass(Scalar value, List<Scalar> arguments) {
        Template text = TIMES.contains(value.type().oid())
                ? Template.builder()
                        .text("pg_catalog.to_jsonb(")
                        .operand(value)
                        .text(") OPERATOR(pg_catalog.#>>) '{}'")
                        .build()
                : Template.builder().operand(value).text("::pg_catalog.text").build();
        arguments.add(new Scalar.Opaque(text, SqlType.TEXT, Volatility.STABLE));
        String type = new TypeNames(workspace.catalog()).name(value.type().oid());
        return new Scalar.Opaque(
                Template.builder().text("$1[" + arguments.size() + "]::" + type).build(),
                value.type(),
                Volatility.STABLE);
    }
}
