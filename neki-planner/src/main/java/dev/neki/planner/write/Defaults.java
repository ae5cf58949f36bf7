package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Insert;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Modification.OnConflict;
import dev.neki.planner.bound.Modification.Overriding;
import dev.neki.planner.bound.Modification.Target;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.route.RouterCalls;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes into a statement the column defaults that a shard must not compute by itself. Those are the defaults of shard
 * key columns, those that call {@code nextval} or read the time, those whose code writes tables or needs other shards,
 * and any that is not immutable in a reference table. A write that uses none of them is returned as it is.
 *
 * @param sequences whether to include defaults that call sequences. The authoritative shard can compute those itself
 */
record Defaults(WriteContext context, WriteTarget target, boolean sequences) {
    Modification fill(Modification write) {
        return switch (write) {
            case Insert insert -> fill(insert);
            case Modification.Update update ->
                new Modification.Update(
                        update.target(),
                        updates(update.writes()),
                        update.from(),
                        update.condition(),
                        update.returning());
            case Modification.Delete delete -> delete;
            case Merge merge ->
                new Merge(
                        merge.target(),
                        merge.source(),
                        merge.condition(),
                        merge.actions().stream().map(this::fill).toList(),
                        merge.returning());
        };
    }

    /**
     * Returns the insert with each DEFAULT replaced by its expression, since the keyword cannot be sent in an array.
     */
    Insert spellOut(Insert insert) {
        return rewrite(insert, column -> true, missing(insert.columns()));
    }

    private Insert fill(Insert insert) {
        List<Attribute> missing = missing(kept(insert.columns(), insert.overriding()));
        boolean hasDefault = insert.source() instanceof Rel.Values values
                && IntStream.range(0, insert.columns().size())
                        .anyMatch(index ->
                                values.rows().stream().anyMatch(row -> row.get(index) instanceof Scalar.Default)
                                        && isNeeded(attribute(insert.columns().get(index))));
        Insert filled = missing.isEmpty() && !hasDefault ? insert : rewrite(insert, this::isNeeded, missing);
        OnConflict conflict = insert.onConflict();
        return conflict == null
                ? filled
                : new Insert(
                        filled.target(),
                        filled.columns(),
                        filled.source(),
                        filled.values(),
                        filled.overriding(),
                        new OnConflict(
                                conflict.constraint(),
                                conflict.arbiter(),
                                conflict.arbiterCondition(),
                                conflict.excluded(),
                                updates(conflict.writes()),
                                conflict.condition()),
                        filled.returning());
    }

    private Insert rewrite(Insert insert, Predicate<Attribute> spelledOut, List<Attribute> missing) {
        new StageRights(context, target)
                .checkFilled(
                        missing.stream().filter(column -> !isImplied(column)).toList());
        List<Target> kept = kept(insert.columns(), insert.overriding());
        List<Integer> positions = IntStream.range(0, insert.columns().size())
                .filter(index -> kept.contains(insert.columns().get(index)))
                .boxed()
                .toList();
        List<Assignment> added = missing.stream()
                .map(column -> context.ids().assign(column.name(), valueOf(column)))
                .toList();
        List<Column> values = Stream.concat(
                        positions.stream().map(insert.values()::get), Assignment.columns(added).stream())
                .toList();
        Rel source = Rel.Project.adding(insert.source(), added);
        if (insert.source() instanceof Rel.Values list && list.outputs().equals(insert.values())) {
            Map<Integer, Scalar> defaults = new HashMap<>();
            List<Attribute> attributes =
                    insert.columns().stream().map(this::attribute).toList();
            Map<Integer, Boolean> spelled = new HashMap<>();
            List<List<Scalar>> rows = new ArrayList<>();
            for (List<Scalar> row : list.rows()) {
                List<Scalar> filled = new ArrayList<>();
                for (int position : positions) {
                    Attribute column = attributes.get(position);
                    boolean replaced = row.get(position) instanceof Scalar.Default
                            && spelled.computeIfAbsent(position, absent -> spelledOut.test(column));
                    filled.add(
                            replaced
                                    ? defaults.computeIfAbsent(position, absent -> valueOf(column))
                                    : row.get(position));
                }
                added.forEach(each -> filled.add(each.value()));
                rows.add(filled);
            }
            source = new Rel.Values(values, rows);
        }
        List<Target> columns = Stream.concat(kept.stream(), missing.stream().map(this::targetOf))
                .toList();
        return new Insert(
                insert.target(), columns, source, values, overriding(columns), insert.onConflict(), insert.returning());
    }

    private Merge.When fill(Merge.When when) {
        if (when.action() != Merge.Action.INSERT) {
            return new Merge.When(
                    when.match(), when.condition(), when.action(), updates(when.writes()), when.overriding());
        }
        List<Target> kept = kept(when.writes().stream().map(Write::target).toList(), when.overriding());
        List<Write> writes = when.writes().stream()
                .filter(write -> kept.contains(write.target()) && !(write.value() instanceof Scalar.Default))
                .collect(Collectors.toCollection(ArrayList::new));
        missing(writes.stream().map(Write::target).toList())
                .forEach(column -> writes.add(new Write(targetOf(column), valueOf(column))));
        return new Merge.When(
                when.match(),
                when.condition(),
                when.action(),
                writes,
                overriding(writes.stream().map(Write::target).toList()));
    }

    private List<Write> updates(List<Write> writes) {
        return writes.stream()
                .map(write -> {
                    Attribute column = attribute(write.target());
                    if (!(write.value() instanceof Scalar.Default) || !isNeeded(column)) {
                        return write;
                    }
                    return new Write(write.target(), valueOf(column));
                })
                .toList();
    }

    /** Leaves out generated columns, whose only value is DEFAULT, and identities under OVERRIDING USER VALUE. */
    private List<Target> kept(List<Target> columns, Overriding overriding) {
        return columns.stream()
                .filter(column -> !attribute(column).isGenerated()
                        && !(overriding == Overriding.USER_VALUE
                                && attribute(column).isIdentity()))
                .toList();
    }

    private List<Attribute> missing(List<Target> given) {
        return target.relation().columns().stream()
                .filter(column ->
                        given.stream().noneMatch(each -> each.number() == column.number()) && isNeeded(column))
                .toList();
    }

    private Overriding overriding(List<Target> columns) {
        return columns.stream().anyMatch(column -> attribute(column).identity() == Attribute.Identity.ALWAYS)
                ? Overriding.SYSTEM_VALUE
                : Overriding.NONE;
    }

    boolean isNeeded(Attribute column) {
        if (column.isGenerated()) {
            return false;
        }
        if (target.placement().isKeyColumn(column.name())) {
            return true;
        }
        Scalar value = valueOf(column);
        if (Scalars.any(value, RouterCalls::usesSequence)) {
            return sequences;
        }
        return needsRouter(value);
    }

    private boolean needsRouter(Scalar value) {
        Footprint code = context.boundFootprints().of(value);
        return !context.isLocalTo(target, value)
                || !code.writes().isEmpty()
                || (context.isRowByRow()
                        && (Scalars.isVolatile(value) || !code.reads().isEmpty()))
                || code.has(Footprint.Trait.CLOCK)
                || code.has(Footprint.Trait.ROUTER_CLOCK)
                || Scalars.any(value, RouterCalls::readsClock)
                || Scalars.any(value, RouterCalls::readsSession)
                || (target.isReference() && Scalars.volatility(value) != Volatility.IMMUTABLE);
    }

    private Scalar valueOf(Attribute column) {
        return context.defaultOf(target, column);
    }

    private Attribute attribute(Target column) {
        return target.attribute(column.number());
    }

    private Target targetOf(Attribute column) {
        return new Target(column.number(), column.name(), null, isImplied(column));
    }

    /** A shard key that the role may not name is left to the shard, if that is sure to compute the same default. */
    private boolean isImplied(Attribute column) {
        if (!target.placement().isKeyColumn(column.name())
                || (target.scan().table().through() == null
                        && context.catalog()
                                .hasPrivilege(context.binder().role(), target.relation(), "INSERT", column.name()))) {
            return false;
        }
        Scalar value = valueOf(column);
        return !Scalars.isVolatile(value)
                && !needsRouter(value)
                && context.boundFootprints().of(value).reads().isEmpty();
    }
}
