package dev.neki.planner.read;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.WatchedRows;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Finds the {@link WatchedRows} of a statement. */
record MovableRows(PlanContext context, ReadPlanner reads) {
    private static final int XMIN = -2;

    List<WatchedRows> of(Rel root) {
        List<WatchedRows> found = new ArrayList<>();
        Trees.walk(
                root,
                rel -> {
                    switch (rel) {
                        case Modification.Update update -> watch(update.target(), update.condition(), found);
                        case Modification.Delete delete -> watch(delete.target(), delete.condition(), found);
                        case Modification.Merge merge -> watch(merge.target(), Scalar.TRUE, found);
                        case Rel.Lock lock -> watch(lock, found);
                        default -> {}
                    }
                },
                scalar -> {});
        return found;
    }

    private void watch(Rel.Lock lock, List<WatchedRows> found) {
        for (Rel.Scan scan : Trees.scans(lock.input())) {
            if (lock.targets().stream()
                    .anyMatch(
                            target -> target.scan() == scan.id() && target.waiting() != Rel.Lock.Waiting.SKIP_LOCKED)) {
                List<Scalar> conditions = new ArrayList<>();
                Trees.walk(
                        reads.simplify(lock.input()),
                        rel -> {
                            if (rel instanceof Rel.Filter filter
                                    && filter.input().equals(scan)) {
                                conditions.add(filter.condition());
                            }
                        },
                        scalar -> {});
                watch(scan, Scalars.and(conditions), found);
            }
        }
    }

    private void watch(Rel.Scan scan, Scalar condition, List<WatchedRows> found) {
        Relation table = context.catalog().relation(scan.table().oid());
        TablePlacement placement = context.placements().of(table);
        if (placement.key().isEmpty() || placement.shards().size() == 1) {
            return;
        }
        Scalar own = Scalars.and(Scalars.conjuncts(condition).stream()
                .filter(term -> !Scalars.hasSubquery(term)
                        && !Scalars.isVolatile(term)
                        && scan.outputs().containsAll(Trees.freeColumns(term))
                        && context.workspace().boundFootprints().of(term).equals(Footprint.NONE))
                .toList());
        ShardSelector shards = Objects.requireNonNullElse(
                reads.locality(reads.simplify(new Rel.Filter(scan, own))).reach(),
                new ShardSelector.Fixed(placement.shards()));
        boolean readable = context.catalog().hasPrivilege(context.options().role(), table, "SELECT");
        found.add(new WatchedRows(
                context.catalog().root(table).oid(),
                table.name(),
                shards,
                readable ? versions(scan, own, shards) : null));
    }

    private Route versions(Rel.Scan scan, Scalar condition, ShardSelector shards) {
        List<TableColumn> columns = new ArrayList<>(scan.columns());
        TableColumn xmin = new TableColumn(context.ids().column("xmin", SqlType.of(Oid.XID)), XMIN);
        columns.add(xmin);
        return context.route(
                new Rel.Filter(scan.withColumns(columns), condition), List.of(xmin.column()), List.of(), shards);
    }
}
