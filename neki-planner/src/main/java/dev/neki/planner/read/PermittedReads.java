package dev.neki.planner.read;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.TableRef;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.rewrite.Conditions;
import dev.neki.planner.rewrite.LockRowsInOrder;
import dev.neki.planner.rewrite.PruneColumns;
import dev.neki.planner.rewrite.Workspace;
import dev.neki.planner.sql.SqlWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Makes one route read the tables that it scans on another role's behalf through a SECURITY DEFINER function.
 *
 * <pre>
 * orders WHERE id = $1   =&gt;   __neki.read_table($9, 'ann', '',
 *                               'SELECT total FROM orders WHERE id = $1[1]::bigint', 'c1 numeric', ARRAY[$1::text])
 * </pre>
 *
 * The function reads as the table's owner, so it gets only columns and Postgres's own comparisons. All else, the values
 * compared with included, is computed outside it with the client's rights, as it would be in a view. It also takes the locks on
 * the rows that it reads, which {@code LockRowsInOrder} has restricted to those that the client may see.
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
    private final List<Rel.Lock.Target> locks = new ArrayList<>();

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

    /** Whether the table's owner can lock its rows. */
    boolean canLock(Rel.Scan scan) {
        Relation table = workspace.catalog().relation(scan.table().oid());
        return !needsView(table, true) && workspace.catalog().hasPrivilege(table.owner(), table, "UPDATE");
    }

    private Rel lock(Rel.Lock lock, Set<Column> used) {
        List<Rel.Lock.Target> outside = new ArrayList<>(lock.targets());
        for (Rel.Scan scan : Trees.lockedScans(lock)) {
            if (scan.table().reader() != null) {
                lock.targets().stream()
                        .filter(target -> target.scan() == scan.id())
                        .forEach(locks::add);
            }
        }
        outside.removeAll(locks);
        Rel input = rewrite(lock.input(), used);
        return outside.isEmpty() ? input : new Rel.Lock(input, List.copyOf(outside));
    }

    private Rel rewrite(Rel rel, Set<Column> used) {
        UnaryOperator<Scalar> inSubqueries = scalar -> Conditions.mapSubqueries(scalar, query -> rewrite(query, used));
        return switch (rel) {
            case Rel.Filter(Rel.Scan scan, Scalar condition)
            when scan.table().reader() != null -> read(scan, Scalars.conjuncts(inSubqueries.apply(condition)), used);
            case Rel.Scan scan when scan.table().reader() != null -> read(scan, new ArrayList<>(), used);
            case Rel.Lock lock -> lock(lock, used);
            default -> rel.map(input -> rewrite(input, used), inSubqueries);
        };
    }

    /** A write takes {@code tableoid} for the integer with the same bytes, which a function's declared column cannot do. */
    private Rel read(Rel.Scan scan, List<Scalar> conjuncts, Set<Column> used) {
        TableColumn integer = scan.columns().stream()
                .filter(each ->
                        each.number() < 0 && each.column().type().oid() == Oid.INT4 && used.contains(each.column()))
                .findFirst()
                .orElse(null);
        if (integer == null) {
            return readAsDeclared(scan, conjuncts, used);
        }
        Column oid = workspace.ids().column(integer.column().name(), SqlType.of(Oid.OID));
        Rel.Scan declared = scan.withColumns(scan.columns().stream()
                .map(each -> each.equals(integer) ? new TableColumn(oid, each.number()) : each)
                .toList());
        Rel rows = readAsDeclared(
                declared,
                conjuncts,
                Stream.concat(used.stream(), Stream.of(oid)).collect(Collectors.toSet()));
        return Rel.Project.adding(
                rows,
                List.of(new Assignment(integer.column(), workspace.expressions().cast(oid, SqlType.INTEGER))));
    }

    private Rel readAsDeclared(Rel.Scan scan, List<Scalar> conjuncts, Set<Column> used) {
        List<Scalar> arguments = new ArrayList<>();
        List<Scalar> inside = new ArrayList<>();
        for (Scalar test : Conditions.take(conjuncts, conjunct -> isSimple(conjunct, scan))) {
            inside.add(test.map(operand -> column(operand, scan) ? operand : pass(operand, arguments)));
        }
        if (isLocked(scan) && !isByPrimaryKey(scan, inside)) {
            throw LockRowsInOrder.cannotPickRows(scan);
        }
        // A function cannot return rows without columns.
        Assignment present = workspace.ids().assign("present", Scalar.TRUE);
        List<Column> columns = Stream.concat(
                        scan.outputs().stream().filter(used::contains), Stream.of(present.column()))
                .toList();
        Relation table = workspace.catalog().relation(scan.table().oid());
        boolean viewed = needsView(table, isLocked(scan));
        Rel source = viewed ? throughView(scan, table) : scan.readBy(null);
        Rel rows = Rel.Project.adding(Conditions.filter(source, inside), List.of(present));
        String view = viewed ? TypeNames.qualified(table.schema(), table.name()) : "";
        TypeNames types = new TypeNames(workspace.catalog());
        String definitions = columns.stream()
                .map(column -> "c" + column.id() + " "
                        + types.name(column.type().oid(), column.type().modifier()))
                .collect(Collectors.joining(", "));
        String sql = query(scan, rows, columns, definitions);
        // The function puts its arguments together in the same way.
        String subject = Stream.of(table.owner(), view, definitions)
                .map(part -> part.replace("|", "||"))
                .collect(Collectors.joining(" | ", "read ", " | " + sql));
        Scalar.Parameter permit = new Scalar.Parameter(FIRST_NUMBER - permits.size(), SqlType.TEXT);
        permits.put(permit.number(), new RouteParameter.Permit(subject));
        Scalar values = new Scalar.ArrayOf(
                arguments, SqlType.of(workspace.catalog().type(Oid.TEXT).array()));
        Scalar call = new Scalar.Call(
                READ,
                List.of(permit, text(table.owner()), text(view), text(sql), text(definitions), values),
                SqlType.RECORD);
        Rel.FunctionScan.Item item =
                new Rel.FunctionScan.Item(call, columns.size(), Rel.FunctionScan.Form.DECLARED_RECORD);
        return Conditions.filter(new Rel.FunctionScan(scan.alias(), List.of(item), false, columns), conjuncts);
    }

    private String query(Rel.Scan scan, Rel rows, List<Column> columns, String definitions) {
        SqlWriter writer = new SqlWriter(workspace.catalog());
        List<Rel.Lock.Target> own =
                locks.stream().filter(target -> target.scan() == scan.id()).toList();
        return own.isEmpty()
                ? writer.write(rows, columns).sql()
                : "SELECT * FROM __neki.locking_query(%s, $1) AS locked (%s)"
                        .formatted(
                                Quoting.string(writer.write(new Rel.Lock(rows, own), columns)
                                        .sql()),
                                definitions);
    }

    private boolean isLocked(Rel.Scan scan) {
        return locks.stream().anyMatch(target -> target.scan() == scan.id());
    }

    /** Whether the conditions list the values of each column of the key, so that they let no hidden row be locked. */
    private boolean isByPrimaryKey(Rel.Scan scan, List<Scalar> conditions) {
        List<String> listed = conditions.stream()
                .filter(Scalar.ArrayComparison.class::isInstance)
                .flatMap(condition -> Trees.freeColumns(condition).stream())
                .map(Column::name)
                .toList();
        return workspace
                .catalog()
                .relation(scan.table().oid())
                .primaryKey()
                .filter(key -> listed.containsAll(key.columns()))
                .isPresent();
    }

    private static Scalar text(String value) {
        return Scalar.Constant.of(value, SqlType.TEXT);
    }

    /** Whether the table's owner may be unable to read all of its rows by name. A lock cannot use the view, so it looks closer. */
    private boolean needsView(Relation table, boolean locks) {
        Catalog catalog = workspace.catalog();
        return !table.isSystem()
                && table.kind() != Relation.Kind.SEQUENCE
                && ((locks
                                ? catalog.isBoundByPolicies(table.owner(), table)
                                : table.rowSecurity() && table.forceRowSecurity())
                        || !catalog.hasPrivilege(table.owner(), table, "SELECT")
                        || !catalog.searchPath(List.of(table.schema()), table.owner())
                                .contains(table.schema()));
    }

    /** Returns a scan's columns from the view that the function names {@code source}, which has each row as one value. */
    private Rel throughView(Rel.Scan scan, Relation table) {
        Column whole = workspace.ids().column("whole", SqlType.of(table.rowType()));
        Column isOwn = workspace.ids().column("is_own", SqlType.of(Oid.BOOL));
        List<TableColumn> stored = new ArrayList<>(List.of(new TableColumn(whole, 1), new TableColumn(isOwn, 2)));
        List<Assignment> fields = new ArrayList<>();
        for (TableColumn each : scan.columns()) {
            Column column = each.column();
            if (each.number() < 0) {
                stored.add(each);
                fields.add(Assignment.identity(column));
            } else if (each.number() == 0) {
                fields.add(new Assignment(column, whole));
            } else {
                Template field = Template.builder()
                        .text("(")
                        .operand(whole)
                        .text(")." + Quoting.identifier(column.name()))
                        .build();
                fields.add(new Assignment(column, new Scalar.Opaque(field, column.type(), Volatility.IMMUTABLE)));
            }
        }
        Rel view = new Rel.Scan(scan.id(), new TableRef(table.oid(), "", "source"), "source", stored, false, null);
        return new Rel.Project(scan.only() ? new Rel.Filter(view, isOwn) : view, fields);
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
