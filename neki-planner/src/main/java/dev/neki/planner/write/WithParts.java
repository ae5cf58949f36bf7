package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.write.WriteRefusals;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides how the parts of a statement that writes take turns, wherever a {@link PartOverlap} would show.
 *
 * @param root the statement, in which a query that must take turns with its reader has become a part of that reader
 * @param streamed the ids of the common tables whose one reader runs for each of their rows
 * @param oneRowOnly the ids of those that are refused if they have a second row
 */
record WithParts(Rel root, Set<Integer> streamed, Set<Integer> oneRowOnly) {

    static WithParts of(WriteContext context, Rel root) {
        Set<Integer> streamed = new HashSet<>();
        Set<Integer> oneRowOnly = new HashSet<>();
        if (!(root instanceof Rel.With with)) {
            return new WithParts(root, streamed, oneRowOnly);
        }
        Set<Integer> before = new HashSet<>();
        for (Cte cte : WriteOrder.commonTables(with)) {
            PartOverlap overlap = new PartOverlap(context, with, cte, Set.copyOf(before));
            before.add(cte.id());
            if (overlap.showsBeforeStart()) {
                throw refusal(cte);
            }
            if ((overlap.streamed().isEmpty() && !overlap.showsAfterStop()) || hasOneRow(cte.query())) {
                continue;
            }
            Optional<Rel> split = overlap.showsAfterStop()
                    ? Optional.empty()
                    : overlap.streamed().stream()
                            .flatMap(each -> withOwnReader(context, with, each).stream())
                            .findFirst();
            if (split.isPresent()) {
                return of(context, split.get());
            }
            boolean streams = !overlap.showsAfterStop()
                    && overlap.streamed().stream().allMatch(each -> canStream(context, with, each));
            if (streams && (WriteOrder.writes(cte) || isFedBy(cte, streamed))) {
                overlap.streamed().forEach(each -> streamed.add(each.id()));
            } else if (streams && canInline(context, with, cte)) {
                return of(context, inlined(with, cte));
            } else if (streamed.contains(cte.id())) {
                throw refusal(cte);
            } else {
                oneRowOnly.add(cte.id());
            }
        }
        return new WithParts(root, streamed, oneRowOnly);
    }

    static RefusalException refusal(Cte cte) {
        return WriteRefusals.inSteps("all of \"" + cte.name()
                + "\" runs at once, where another part could tell that in Postgres it does not");
    }

    /** Returns the writes that run for each row of a common table. */
    List<Modification> writesFedBy(Cte cte) {
        List<Modification> writes = new ArrayList<>();
        if (root instanceof Rel.With with && streamed.contains(cte.id())) {
            writes.addAll(WriteTrees.find(readerOf(with, cte), Modification.class));
            with.ctes().stream()
                    .filter(reader -> isFedBy(reader, Set.of(cte.id())))
                    .forEach(reader -> writes.addAll(writesFedBy(reader)));
        }
        return writes;
    }

    private static boolean isFedBy(Cte cte, Set<Integer> streamed) {
        return WriteOrder.readBy(cte.query()).stream().anyMatch(streamed::contains);
    }

    private static boolean hasOneRow(Rel query) {
        return WriteLevels.isOneRow(query instanceof Modification.Insert insert ? insert.source() : query);
    }

    private static Rel readerOf(Rel.With with, Cte cte) {
        return Stream.concat(Stream.of(with.body()), with.ctes().stream().map(Cte::query))
                .filter(part -> WriteOrder.readBy(part).contains(cte.id()))
                .findFirst()
                .orElseThrow();
    }

    /** Whether running the table's reader for each row gives what running it once would, and needs nothing else to be started. */
    private static boolean canStream(WriteContext context, Rel.With with, Cte cte) {
        Rel reader = readerOf(with, cte);
        long scans = WriteTrees.find(with, Rel.CteScan.class).stream()
                .filter(scan -> scan.cte() == cte.id())
                .count();
        List<Integer> read = WriteOrder.readBy(reader);
        return scans == 1
                && !cte.recursive()
                && isRowWise(reader instanceof Modification.Insert insert ? insert.source() : reader, cte)
                && Stream.of(cte.query(), reader)
                        .noneMatch(part -> part instanceof Rel.With
                                || (part instanceof Modification write && InsteadOfStage.applies(context, write)))
                && WriteTrees.find(reader, Subquery.class).stream().noneMatch(Scalars::isVolatile)
                && with.ctes().stream()
                        .filter(other -> other.id() != cte.id() && read.contains(other.id()))
                        .allMatch(other -> !WriteOrder.writes(other)
                                && WriteOrder.readBy(other.query()).isEmpty());
    }

    private static boolean isRowWise(Rel rel, Cte cte) {
        return switch (rel) {
            case Rel.CteScan scan -> scan.cte() == cte.id();
            case Rel.Project project -> isRowWise(project.input(), cte);
            case Rel.Filter filter -> isRowWise(filter.input(), cte);
            case Rel.Join join ->
                join.isLateral()
                        && join.kind() != Rel.Join.Kind.RIGHT
                        && join.kind() != Rel.Join.Kind.FULL
                        && isRowWise(join.left(), cte);
            default -> false;
        };
    }

    /**
     * Gives what an aggregate computes for each row of the table a part of its own, which can take turns with the table.
     *
     * <pre>
     * SELECT sum(f(id)) FROM new    =&gt;    WITH each AS (SELECT f(id) AS value FROM new) SELECT sum(value) FROM each
     * </pre>
     */
    private static Optional<Rel> withOwnReader(WriteContext context, Rel.With with, Cte cte) {
        Rel.Aggregate aggregate = WriteTrees.find(readerOf(with, cte), Rel.Aggregate.class).stream()
                .filter(each -> isRowWise(each.input(), cte)
                        && Trees.freeColumns(each).isEmpty()
                        && Trees.volatility(each) == Volatility.VOLATILE)
                .findFirst()
                .orElse(null);
        if (aggregate == null) {
            return Optional.empty();
        }
        List<Assignment> values = new ArrayList<>();
        UnaryOperator<Scalar> hoist = value -> {
            if (!Scalars.isVolatile(value)) {
                return value;
            }
            values.add(context.ids().assign("value", value));
            return values.getLast().column();
        };
        Rel rest = aggregate.mapScalars(value -> !(value instanceof Scalar.AggregateCall call)
                ? hoist.apply(value)
                : call.filter() == null && !call.distinct() && !call.withinGroup() ? call.map(hoist) : call);
        if (rest.scalars().stream().anyMatch(Scalars::isVolatile)) {
            return Optional.empty();
        }
        Rel rows = Rel.Project.adding(aggregate.input(), values);
        List<Column> columns = rows.outputs();
        Cte each = new Cte(
                context.ids().next(),
                cte.name(),
                rows,
                columns,
                columns.stream().map(Column::name).toList(),
                false,
                null);
        Rel reading = rest.withInputs(List.of(new Rel.CteScan(each.id(), each.name(), columns)));
        Rel.With whole = (Rel.With)
                WriteTrees.replace(with, rel -> rel.equals(aggregate) ? Optional.of(reading) : Optional.empty());
        List<Cte> ctes = new ArrayList<>(whole.ctes());
        ctes.add(with.ctes().indexOf(cte) + 1, each);
        return Optional.of(new Rel.With(ctes, whole.body()));
    }

    /** A condition of the reader would then come before the query's calls, and spare some that write. */
    private static boolean canInline(WriteContext context, Rel.With with, Cte cte) {
        return !context.boundFootprints().ofTree(cte.query()).mayWrite()
                || WriteTrees.find(readerOf(with, cte), Rel.Filter.class).isEmpty();
    }

    private static Rel inlined(Rel.With with, Cte cte) {
        List<Cte> rest =
                with.ctes().stream().filter(other -> other.id() != cte.id()).toList();
        return WriteTrees.replace(rest.isEmpty() ? with.body() : new Rel.With(rest, with.body()), rel -> {
            if (!(rel instanceof Rel.CteScan scan) || scan.cte() != cte.id()) {
                return Optional.empty();
            }
            return Optional.of(new Rel.Project(
                    cte.query(),
                    IntStream.range(0, scan.outputs().size())
                            .mapToObj(index -> new Assignment(
                                    scan.outputs().get(index), cte.columns().get(index)))
                            .toList()));
        });
    }
}
