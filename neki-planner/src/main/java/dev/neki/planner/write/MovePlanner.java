package dev.neki.planner.write;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.write.Move;
import dev.neki.planner.plan.write.WriteRefusals;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Plans the move of rows whose shard key an UPDATE assigns. Co-located rows that reference them by ON UPDATE CASCADE
 * move with them. Any other referencing row must not exist, which a guard query checks. Where the
 * {@link KeyScheduler} has postponed the keys, the rows move alone, and the router acts on the referencing ones afterwards.
 */
final class MovePlanner {
    private final WriteContext context;
    private final MatchedRows rows;
    private final BatchValues batch;
    private final MovedRows movedRows;
    private final List<Move.Guard> guards = new ArrayList<>();
    private final List<Move.Follower> followers = new ArrayList<>();

    /**
     * The rows of one table that leave their shard.
     *
     * @param others the relations that the conditions join the table to
     * @param path the tables that lead here by foreign keys from the updated one, to detect cycles
     */
    private record Leaving(WriteTarget table, Rel others, List<Scalar> conditions, List<Relation> path) {}

    MovePlanner(WriteContext context, MatchedRows rows, BatchValues batch) {
        this.context = context;
        this.rows = rows;
        this.batch = batch;
        this.movedRows = new MovedRows(context);
    }

    Move plan() {
        Relation table = rows.target().relation();
        obstacle(context, table, context.level()).ifPresent(cause -> {
            throw WriteRefusals.cannotMove(table.name(), "the table " + cause);
        });
        Leaving updated = new Leaving(rows.target(), batch.input(), List.of(rows.match()), List.of(table));
        addReferrers(updated);
        return new Move(guards, followers, movedRows.of(table, batch.input()), movedRows.fireTriggers(table));
    }

    /** Whether each row that refers to a moving one on its shard either moves along, or makes the update fail at once. */
    static boolean canFollow(WriteContext context, Relation table) {
        return canFollow(context, List.of(table));
    }

    private static boolean canFollow(WriteContext context, List<Relation> path) {
        return context.catalog().withDescendants(path.getLast()).stream()
                .flatMap(part -> context.catalog().foreignKeysTo(part).stream())
                .filter(new GlobalKeys(context.placements())::isLocal)
                .allMatch(key -> {
                    Relation referrer = context.catalog().relation(key.relation());
                    return context.seesAllRows(referrer)
                            && (Move.Guard.failsAtOnce(key)
                                    || (follows(context, key, path)
                                            && context.may("INSERT", referrer)
                                            && context.may("DELETE", referrer)
                                            && canFollow(
                                                    context,
                                                    Stream.concat(path.stream(), Stream.of(referrer))
                                                            .toList())));
                });
    }

    private static boolean follows(WriteContext context, ForeignKey key, List<Relation> path) {
        Relation referrer = context.catalog().relation(key.relation());
        return key.onUpdate() == ForeignKey.Action.CASCADE
                && !path.contains(referrer)
                && !new MovedRows(context).hasInheritanceChildren(referrer)
                && context.firing(referrer, Set.of(Footprints.Event.UPDATE))
                        .noneMatch(context.footprints()::mayKeepOldRow)
                && obstacle(context, referrer, context.level().ofActions()).isEmpty();
    }

    private static Optional<String> obstacle(WriteContext context, Relation table, WriteLevel level) {
        MovedRows movedRows = new MovedRows(context);
        if (movedRows.hasInheritanceChildren(table)
                && context.catalog().withDescendants(table).stream()
                        .anyMatch(part -> !part.isTable()
                                || !context.catalog().foreignKeysTo(part).isEmpty())) {
            return Optional.of("has inheriting tables, and a foreign key to one of them or a foreign table among them");
        }

        return context.footprintsAt(level)
                        .ofWrite(table, Set.of(Footprints.Event.UPDATE))
                        .has(Footprint.Trait.FORMER_KEY)
                ? Optional.of("has a trigger that uses the rows of the old key")
                : movedRows.obstacle(table);
    }

    private void addReferrers(Leaving parent) {
        List<ForeignKey> keys = family(parent.table().relation())
                .flatMap(part -> context.catalog().foreignKeysTo(part).stream())
                .filter(new GlobalKeys(context.placements())::isLocal)
                .filter(key -> !context.postpones(key))
                .toList();
        for (ForeignKey key : keys) {
            Relation referrer = context.catalog().relation(key.relation());
            if (!context.seesAllRows(referrer)) {
                throw WriteRefusals.lacksRight(
                        referrer.name(), "to see all of its rows, since they refer to one that moves");
            }
            Leaving child = referring(parent, key, referrer);
            if (follows(context, key, parent.path())) {
                addReferrers(child);
                followers.add(new Move.Follower(
                        movedRows.of(
                                child.table(),
                                child.others(),
                                Scalars.and(child.conditions()),
                                RowAddress.address(rows.target())),
                        key));
            } else {
                Rel found = new Rel.Join(
                        Rel.Join.Kind.INNER, child.others(), child.table().scan(), Scalars.and(child.conditions()));
                Rel first = new Rel.Limit(found, Scalar.Constant.of("1", SqlType.BIGINT), null, List.of());
                guards.add(new Move.Guard(
                        context.route(first, List.of(), rows.target().allShards()), key));
            }
        }
    }

    private Leaving referring(Leaving parent, ForeignKey key, Relation referrer) {
        WriteTarget child = movedRows.addressed(referrer, movedRows.hasInheritanceChildren(referrer));
        List<Scalar> terms = new ArrayList<>(parent.conditions());
        for (int part = 0; part < key.columns().size(); part++) {
            terms.add(context.expressions()
                    .operator(
                            "=",
                            column(child, key.columns().get(part)),
                            column(parent.table(), key.referencedColumns().get(part))));
        }
        Rel others = new Rel.Join(Rel.Join.Kind.INNER, parent.table().scan(), parent.others(), Scalar.TRUE);
        return new Leaving(
                child,
                others,
                terms,
                Stream.concat(parent.path().stream(), Stream.of(referrer)).toList());
    }

    private Scalar column(WriteTarget table, String name) {
        return context.withoutDomain(table.column(table.relation().column(name).orElseThrow()));
    }

    private Stream<Relation> family(Relation table) {
        return context.catalog().withDescendants(table).stream();
    }
}
