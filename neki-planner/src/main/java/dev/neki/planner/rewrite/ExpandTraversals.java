package dev.neki.planner.rewrite;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Traversal;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.typing.Expressions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Spells out SEARCH and CYCLE, so that the router can run the recursion a level at a time. Postgres keeps a path as an array of anonymous
 * records, which no shard can be sent. So the path travels as one array for each of its columns, and becomes records where it is read.
 *
 * <pre>
 * t(id) = anchor UNION ALL step            t(id, ids, looped) = anchor, ARRAY[id], false
 *   CYCLE id SET looped USING path   =&gt;      UNION ALL step over t WHERE NOT looped, ids || id, id is among ids
 * </pre>
 *
 * Not valid for a column that is an array itself, or if the step has more than filters, joins and a select list.
 */
final class ExpandTraversals {
    private final Workspace workspace;
    private final Expressions build;
    private final Cte cte;
    private final Traversal traversal;

    /** The places of the columns whose values along the path are kept. */
    private final List<Integer> tracked;

    /** The added columns: the arrays of the tracked ones, the depth, and the mark of CYCLE or a constant. */
    private record State(List<Column> paths, Column depth, Column mark) {
        List<Column> columns() {
            return Lists.concat(paths, List.of(depth, mark));
        }
    }

    private ExpandTraversals(Workspace workspace, Cte cte, Traversal traversal) {
        this.workspace = workspace;
        this.build = workspace.expressions();
        this.cte = cte;
        this.traversal = traversal;
        this.tracked = Stream.concat(
                        traversal.breadthFirst() ? Stream.empty() : traversal.searchBy().stream(),
                        traversal.cycle() == null ? Stream.empty() : traversal.cycle().columns().stream())
                .distinct()
                .toList();
    }

    /** Rewrites each such table that no route can run. */
    static Rel apply(Workspace workspace, Rel query) {
        boolean hasAny = Trees.nodes(query).stream()
                .anyMatch(node -> node instanceof Rel.With with
                        && with.ctes().stream().anyMatch(each -> each.traversal() != null));
        if (!hasAny || workspace.localities().isRoutable(query)) {
            return query;
        }
        Rel result = query;
        if (query instanceof Rel.With with) {
            Rel.With expanded = with;
            for (int index = 0; index < with.ctes().size(); index++) {
                Cte cte = expanded.ctes().get(index);
                expanded = cte.traversal() == null
                        ? expanded
                        : new ExpandTraversals(workspace, cte, cte.traversal()).in(expanded);
            }
            result = expanded;
        }
        UnaryOperator<Rel> below = input -> apply(workspace, input);
        return result.remap(below, scalar -> Conditions.mapSubqueries(scalar, below));
    }

    /** Rewrites the table and all that reads it, if it can. */
    private Rel.With in(Rel.With with) {
        if (!(cte.query() instanceof Rel.SetOperation union)
                || union.branches().size() != 2
                || !passesColumnsUp(union.branches().getLast().input())
                || !workspace.translator().types().isIdenticalIfEqual(open().type())
                || !tracked.stream()
                        .allMatch(place -> hasArrays(cte.columns().get(place).type()))) {
            return with;
        }
        State state = newState();
        List<Column> columns = Lists.concat(cte.columns(), state.columns());
        Rel query = new Rel.SetOperation(
                union.kind(),
                union.all(),
                List.of(
                        anchor(union.branches().getFirst()),
                        step(union.branches().getLast())),
                columns);
        UnaryOperator<Rel> reading = rel -> MaterializedCommonTables.replace(rel, cte, scan -> read(scan, newState()));
        Cte expanded = new Cte(cte.id(), cte.name(), query, columns, Lists.of(columns, Column::name), true, null);
        return new Rel.With(
                Lists.of(
                        with.ctes(),
                        each -> each.id() == cte.id() ? expanded : each.withQuery(reading.apply(each.query()))),
                reading.apply(with.body()));
    }

    private boolean hasArrays(SqlType type) {
        if (!workspace.translator().types().canSend(type)) {
            return false;
        }
        PgType definition = workspace.catalog().type(type.oid());
        return !definition.isArray() && definition.kind() != PgType.Kind.DOMAIN && definition.array() != 0;
    }

    private boolean readsItself(Rel rel) {
        return Trees.nodes(rel).stream().anyMatch(node -> node instanceof Rel.CteScan scan && scan.cte() == cte.id());
    }

    private boolean passesColumnsUp(Rel rel) {
        return rel instanceof Rel.CteScan
                || ((rel instanceof Rel.Project || rel instanceof Rel.Filter || rel instanceof Rel.Join)
                        && rel.inputs().stream().filter(this::readsItself).anyMatch(this::passesColumnsUp));
    }

    private Scalar open() {
        return traversal.cycle() == null ? Scalar.FALSE : traversal.cycle().open();
    }

    private State newState() {
        return new State(
                Lists.of(
                        tracked,
                        place -> workspace
                                .ids()
                                .column("path", arrayOf(cte.columns().get(place).type()))),
                workspace.ids().column("depth", SqlType.BIGINT),
                workspace.ids().column("mark", open().type()));
    }

    private SqlType arrayOf(SqlType type) {
        return new SqlType(workspace.catalog().type(type.oid()).array(), -1, type.collation());
    }

    private Rel.SetOperation.Branch anchor(Rel.SetOperation.Branch branch) {
        List<Scalar> paths = Lists.of(tracked, place -> {
            Column value = branch.columns().get(place);
            return new Scalar.ArrayOf(List.of(value), arrayOf(value.type()));
        });
        return adding(branch.input(), branch.columns(), Lists.concat(paths, List.of(Bounds.of(0), open())));
    }

    private Rel.SetOperation.Branch step(Rel.SetOperation.Branch branch) {
        State parent = newState();
        List<Scalar> values = new ArrayList<>();
        tracked.forEach(place -> values.add(
                build.call("array_append", path(parent, place), branch.columns().get(place))));
        // UNION tells rows apart by all added columns, so the depth counts only where Postgres shows it.
        values.add(traversal.breadthFirst() ? build.operator("+", parent.depth(), Bounds.of(1)) : parent.depth());
        Traversal.Cycle cycle = traversal.cycle();
        values.add(
                cycle == null
                        ? parent.mark()
                        : new Scalar.Case(
                                List.of(new Scalar.Case.When(
                                        isOnPath(branch.columns(), cycle.columns(), parent), cycle.closed())),
                                cycle.open(),
                                open().type()));
        return adding(withParent(branch.input(), parent), branch.columns(), values);
    }

    private Rel.SetOperation.Branch adding(Rel rows, List<Column> columns, List<Scalar> values) {
        List<Assignment> added = Lists.of(values, value -> workspace.ids().assign("state", value));
        List<Assignment> all = Lists.concat(Rel.Project.keeping(rows, columns).assignments(), added);
        return new Rel.SetOperation.Branch(
                new Rel.Project(rows, all), Lists.concat(columns, Assignment.columns(added)));
    }

    /** Returns the step with the state of the row that each of its rows comes from. */
    private Rel withParent(Rel rel, State parent) {
        if (rel instanceof Rel.CteScan scan) {
            Rel rows = read(scan, parent);
            Traversal.Cycle cycle = traversal.cycle();
            return cycle == null ? rows : new Rel.Filter(rows, build.operator("<>", parent.mark(), cycle.closed()));
        }
        Rel mapped = rel.mapInputs(input -> readsItself(input) ? withParent(input, parent) : input);
        return mapped instanceof Rel.Project project
                ? new Rel.Project(
                        project.input(),
                        Lists.concat(project.assignments(), Lists.of(parent.columns(), Assignment::identity)))
                : mapped;
    }

    private Column path(State state, int place) {
        return state.paths().get(tracked.indexOf(place));
    }

    /** As in a comparison of records, NULLs are equal here. */
    private Scalar isOnPath(List<Column> row, List<Integer> places, State state) {
        if (places.size() == 1) {
            Scalar position = build.call("array_position", path(state, places.getFirst()), row.get(places.getFirst()));
            return new Scalar.Is(position, Scalar.Is.Test.NOT_NULL);
        }
        Template test = Template.builder()
                .text("(")
                .operand(new Scalar.Row(Lists.of(places, row::get), List.of(), SqlType.RECORD))
                .text(" OPERATOR(pg_catalog.=) ANY (")
                .operand(records(places, state))
                .text("::record[]))")
                .build();
        return new Scalar.Opaque(test, SqlType.BOOLEAN, Volatility.IMMUTABLE);
    }

    /** Returns a scan of the rewritten table, with the columns of the original and the state. */
    private Rel read(Rel.CteScan scan, State state) {
        List<Column> own = scan.outputs().subList(0, cte.columns().size());
        List<Scalar> shown = new ArrayList<>();
        if (traversal.breadthFirst()) {
            shown.add(new Scalar.Row(
                    Lists.concat(List.of(state.depth()), Lists.of(traversal.searchBy(), own::get)),
                    Lists.concat(List.of("*DEPTH*"), Lists.of(traversal.searchBy(), cte.names()::get)),
                    SqlType.RECORD));
        } else if (!traversal.searchBy().isEmpty()) {
            shown.add(records(traversal.searchBy(), state));
        }
        if (traversal.cycle() != null) {
            shown.addAll(List.of(state.mark(), records(traversal.cycle().columns(), state)));
        }
        return Rel.Project.adding(
                new Rel.CteScan(scan.cte(), scan.alias(), Lists.concat(own, state.columns())),
                IntStream.range(0, shown.size())
                        .mapToObj(index -> new Assignment(scan.outputs().get(own.size() + index), shown.get(index)))
                        .toList());
    }

    /** Returns the array of records whose fields are the elements of some paths, and are named after their columns. */
    private Scalar records(List<Integer> places, State state) {
        Template.Builder array = Template.builder().text("ARRAY(SELECT COALESCE(step.*) FROM (SELECT ");
        for (int index = 0; index < places.size(); index++) {
            array.text(index == 0 ? "" : ", ")
                    .text("pg_catalog.unnest(")
                    .operand(path(state, places.get(index)))
                    .text(") AS " + Quoting.identifier(cte.names().get(places.get(index))));
        }
        return new Scalar.Opaque(array.text(") AS step)").build(), SqlType.of(Oid.RECORD_ARRAY), Volatility.IMMUTABLE);
    }
}
