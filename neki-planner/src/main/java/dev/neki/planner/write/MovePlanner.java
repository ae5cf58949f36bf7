package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Move;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.planner.rewrite.Uniqueness;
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
    private final boolean oneRow;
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

    MovePlanner(WriteContext context, Modification write, MatchedRows rows, BatchValues batch) {
        this.oneRow = changesOneRow(context, write);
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
    static boolean canFollow(WriteContext context, Modification write) {
        return canFollow(
                context,
                changesOneRow(context, write),
                List.of(context.target(write.target()).relation()));
    }

    private static boolean changesOneRow(WriteContext context, Modification write) {
        return write instanceof Modification.Update update
                && update.from() == null
                && new Uniqueness(context.catalog())
                        .hasOneRowAtMost(new Rel.Filter(update.target(), update.condition()));
    }

    /** NO ACTION lets a key go if another row of the statement takes it, as in {@code SET id = id + 1}. */
    private static boolean failsAtOnce(ForeignKey key, boolean oneRow) {
        return key.onUpdate() == ForeignKey.Action.RESTRICT
                || (key.onUpdate() == ForeignKey.Action.NO_ACTION
                        && oneRow
                        && !key.deferrable()
                        && key.relation() != key.referenced());
    }

    private static boolean canFollow(WriteContext context, boolean oneRow, List<Relation> path) {
        return context.catalog().withDescendants(path.getLast()).stream()
                .flatMap(part -> context.catalog().foreignKeysTo(part).stream())
                .filter(new GlobalKeys(context.placements())::isLocal)
                .allMatch(key -> {
                    Relation referrer = context.catalog().relation(key.relation());
                    return context.seesAllRows(referrer)
                            && (failsAtOnce(key, oneRow)
                                    || (follows(context, key, path)
                                            && context.may("INSERT", referrer)
                                            && context.may("DELETE", referrer)
                                            && canFollow(
                                                    context,
                                                    oneRow,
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
                Assignment shown = context.ids().assign("key", shown(parent.table(), key));
                Route referrers = context.route(
                        new Rel.Project(first, List.of(shown)),
                        List.of(shown.column()),
                        rows.target().allShards());
                guards.add(new Move.Guard(referrers, key, failsAtOnce(key, oneRow)));
            }
        }
    }

    private Scalar shown(WriteTarget referenced, ForeignKey key) {
        Stream<Scalar> values = key.referencedColumns().stream().map(name -> column(referenced, name));
        return context.expressions()
                .call(
                        "concat_ws",
                        Stream.concat(Stream.of(Scalar.Constant.of(", ", SqlType.TEXT)), values)
                                .toList());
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
