package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.PlanOptions.JoinAlgorithm;
import dev.neki.planner.plan.Step;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Has the router keep the rows of common table expressions. The rest of the query then reads them as inputs, wherever it is cut
 * into steps, and can look up what they are joined with. A recursive query runs a level at a time.
 *
 * <pre>
 * With(up = anchor UNION ALL Join(up, authors))          Materialize
 *   body                                          =&gt;       Recursion(anchor, Join(the level before, authors))
 *                                                          body, over the kept rows
 * </pre>
 *
 * A query with calls that the router runs has no other way. Any other is left to level 3 if the rows could not go to a shard, or
 * if it recurses over small tables only, which cost less to send once than to ask for each level.
 */
final class MaterializedCommonTables {
    private static final double LARGE_TABLE = 1000;

    private final Workspace workspace;
    private final Applies applies;
    private final Map<Scalar, List<Column>> records;
    private final List<Kept> kept = new ArrayList<>();

    private record Kept(List<Integer> readers, Operator source) {}

    /** Takes the fields of the records that the query's calls have returned, and adds those that the tables pass on. */
    MaterializedCommonTables(Workspace workspace, Applies applies, Map<Scalar, List<Column>> records) {
        this.records = records;
        this.workspace = workspace;
        this.applies = applies;
    }

    /** Returns a query without those of its common table expressions that no route can run and the router had better keep. */
    Rel apply(Rel rel) {
        if (workspace.localities().isRoutable(rel) && Trees.isClosed(rel)) {
            return rel;
        }
        if (rel instanceof Rel.With with
                && Trees.isClosed(with)
                && isWorthKeeping(with.ctes().getFirst(), workspace)) {
            return apply(replace(with));
        }
        return new RecurseForEachRow(workspace, applies)
                .apply(rel)
                .remap(this::apply, scalar -> Conditions.mapSubqueries(scalar, this::apply));
    }

    static boolean isWorthKeeping(Cte cte, Workspace workspace) {
        JoinAlgorithm forced = workspace.options().forcedJoin();
        // A write plans the other kinds in stages of its own.
        return Trees.volatility(cte.query()) != Volatility.VOLATILE
                && (cte.recursive() || workspace.sideQueries().isPlainRead())
                && Trees.nodes(cte.query()).stream().noneMatch(Rel.Lock.class::isInstance)
                && cte.columns().stream()
                        .map(Column::type)
                        .allMatch(workspace.translator().types()::canSend)
                && (!cte.recursive()
                        || (canRecurse(cte, workspace)
                                && (forced != null || readsLargeTableAtEachLevel(cte, workspace))));
    }

    private static boolean canRecurse(Cte cte, Workspace workspace) {
        return cte.query() instanceof Rel.SetOperation union
                && cte.traversal() == null
                && (union.all() || union.outputs().stream().allMatch(workspace.translator()::canEquate));
    }

    private static boolean readsLargeTableAtEachLevel(Cte cte, Workspace workspace) {
        return Trees.scans(cte.query().inputs().getLast()).stream()
                .anyMatch(scan -> workspace.estimates().rows(scan) >= LARGE_TABLE);
    }

    /** Returns the query without the first of its common table expressions. */
    Rel replace(Rel.With with) {
        Cte cte = with.ctes().getFirst();
        Rel rest = with.ctes().size() == 1
                ? with.body()
                : new Rel.With(with.ctes().subList(1, with.ctes().size()), with.body());
        List<Rel.CteScan> scans = Trees.nodes(rest).stream()
                .flatMap(node ->
                        node instanceof Rel.CteScan scan && scan.cte() == cte.id() ? Stream.of(scan) : Stream.empty())
                .toList();
        if (scans.isEmpty()) {
            return rest;
        }
        Rel.CteScan all = scans.getFirst();
        Applies.WithFields source = !cte.recursive()
                ? applies.aloneWithFields(cte.query(), cte.columns())
                : new Applies.WithFields(
                        workspace.localities().interpreted().occurIn(cte.query()) || isWorthKeeping(cte, workspace)
                                ? recursion(cte)
                                : applies.alone(new Rel.With(List.of(cte), all), all.outputs()),
                        List.of());
        List<Integer> readers = new ArrayList<>();
        kept.add(new Kept(readers, source.operator()));
        Rel reading = withInputs(
                rest, cte, readers, source.fields(), source.operator().rows());
        if (new Uniqueness(workspace.catalog()).hasOneRowAtMost(cte.query())) {
            workspace.sideQueries().markOneRow(readers);
        }
        if (source.fields().stream().allMatch(List::isEmpty)) {
            return reading;
        }
        Rel selecting = selectingParts(reading);
        if (!Trees.freeColumns(selecting).equals(Trees.freeColumns(reading))) {
            throw Applies.cannotCall("for a record whose fields are selected after grouping or UNION");
        }
        // A shard could not look into the records that the later tables pass on.
        return with.ctes().size() > 1 ? replace((Rel.With) selecting) : selecting;
    }

    /** Returns an input that gives a query's rows, which are computed once and only as far as they are read. */
    Rel keep(Rel query, List<Column> outputs) {
        int reader = workspace.ids().next();
        Operator source = applies.alone(query, outputs);
        kept.add(new Kept(List.of(reader), source));
        Rel.Input rows = workspace.localities().markInRouter(new Rel.Input(reader, outputs));
        workspace.estimates().expectRows(rows, source.rows());
        return rows;
    }

    /** Passes the parts of each record up along with it, and reads those in place of {@code (record).field}. */
    private Rel selectingParts(Rel rel) {
        Rel mapped = rel.mapInputs(this::selectingParts)
                .mapScalars(scalar -> selectingParts(Conditions.mapSubqueries(scalar, this::selectingParts)));
        if (!(mapped instanceof Rel.Project project)) {
            return mapped;
        }
        Set<Assignment> all = new LinkedHashSet<>(project.assignments());
        for (Assignment each : project.assignments()) {
            List<Column> parts = records.get(each.value());
            if (parts != null && project.input().outputs().containsAll(parts)) {
                records.put(each.column(), parts);
                all.addAll(Lists.of(parts, Assignment::identity));
            }
        }
        return new Rel.Project(project.input(), List.copyOf(all));
    }

    private Scalar selectingParts(Scalar scalar) {
        List<Scalar> children = scalar.children();
        return CallExtraction.selected(
                scalar.map(this::selectingParts),
                children.size() == 1 ? records.getOrDefault(children.getFirst(), List.of()) : List.of());
    }

    /** Has the router run a recursive query, one level at a time. */
    private Operator recursion(Cte cte) {
        if (!(cte.query() instanceof Rel.SetOperation union) || !canRecurse(cte, workspace)) {
            throw Applies.cannotCall(
                    "in a recursive query with a WITH of its own, with SEARCH or CYCLE on an array, or with UNION over this type");
        }
        List<Rel.SetOperation.Branch> first =
                union.branches().subList(0, union.branches().size() - 1);
        Operator anchor = first.size() == 1
                ? applies.alone(first.getFirst().input(), first.getFirst().columns())
                : applies.alone(
                        new Rel.SetOperation(union.kind(), union.all(), first, union.outputs()), union.outputs());
        List<Integer> readers = new ArrayList<>();
        Rel.SetOperation.Branch last = union.branches().getLast();
        Operator step = applies.alone(withInputs(last.input(), cte, readers, List.of(), anchor.rows()), last.columns());
        return new Operator(
                new Step.Recursion(List.copyOf(readers), anchor, step, !union.all()),
                anchor.fields(),
                anchor.rows() + step.rows());
    }

    /** Replaces each scan of the table by an input, and adds that input's id to the readers. */
    private Rel withInputs(Rel query, Cte cte, List<Integer> readers, List<List<Column>> fields, double count) {
        return replace(query, cte, scan -> {
            List<Column> columns = new ArrayList<>();
            List<Assignment> assembled = new ArrayList<>();
            for (int index = 0; index < scan.outputs().size(); index++) {
                Column output = scan.outputs().get(index);
                List<Column> parts = Lists.of(
                        fields.isEmpty() ? List.<Column>of() : fields.get(index),
                        each -> workspace.ids().column(each.name(), each.type()));
                if (parts.isEmpty()) {
                    columns.add(output);
                } else {
                    columns.addAll(parts);
                    records.put(output, parts);
                    assembled.add(new Assignment(output, CallExtraction.record(parts)));
                }
            }
            readers.add(workspace.ids().next());
            Rel.Input rows =
                    workspace.localities().markInRouter(new Rel.Input(readers.getLast(), List.copyOf(columns)));
            workspace.estimates().expectRows(rows, count);
            return assembled.isEmpty() ? rows : Rel.Project.adding(rows, assembled);
        });
    }

    /** Returns the operators of a query inside the steps that keep the rows which it reads. */
    Operator around(Operator query) {
        Operator root = query;
        for (Kept table : kept.reversed()) {
            root = new Operator(
                    new Step.Materialize(List.copyOf(table.readers()), table.source(), root),
                    root.fields(),
                    root.rows());
        }
        return root;
    }

    /** Replaces each scan of the table. */
    static Rel replace(Rel rel, Cte cte, Function<Rel.CteScan, Rel> rows) {
        if (rel instanceof Rel.CteScan scan && scan.cte() == cte.id()) {
            return rows.apply(scan);
        }
        UnaryOperator<Rel> below = input -> replace(input, cte, rows);
        return rel.remap(below, scalar -> Conditions.mapSubqueries(scalar, below));
    }
}
