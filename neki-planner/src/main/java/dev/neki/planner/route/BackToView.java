package dev.neki.planner.route;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Modification.OnConflict;
import dev.neki.planner.bound.Modification.Returning;
import dev.neki.planner.bound.Modification.Target;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.NamedView;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.RefusalException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Writes a statement that was planned for a table as one to the {@link NamedView} above it, so that the shard applies the
 * owner's rights, the view's conditions and its check options.
 *
 * <pre>
 * UPDATE orders SET total = $1 WHERE status = 'open' AND id = 1    =&gt;    UPDATE open_orders SET sum = $1 WHERE id = 1
 * </pre>
 *
 * Valid if the view shows each column that the plan uses, and its conditions need no value of the router's.
 */
public final class BackToView {
    private final Modification write;
    private final NamedView view;
    private final Map<Scalar, Column> shown = new HashMap<>();
    private final Set<Column> hidden = new HashSet<>();
    private boolean fits = true;

    private BackToView(Modification write, NamedView view) {
        this.write = write;
        this.view = view;
        show(write.target().columns(), view.scan().columns());
        show(write.returning().before(), view.before());
        show(write.returning().after(), view.after());
        if (write instanceof Modification.Insert insert && insert.onConflict() != null) {
            show(insert.onConflict().excluded(), view.excluded());
        }
    }

    /** Returns a tree in which each such write names its view, or throws the refusal. */
    public static Rel apply(Rel rel) {
        if (rel instanceof Rel.With with) {
            return with.map(BackToView::apply, UnaryOperator.identity());
        }
        if (!(rel instanceof Modification write) || write.target().table().through() == null) {
            return rel;
        }
        return of(write).orElseThrow(() -> refusal(write));
    }

    /** Returns nothing if the write has no such view, or cannot be said in its terms. */
    public static Optional<Modification> of(Modification write) {
        NamedView view = write.target().table().through();
        return view == null ? Optional.empty() : new BackToView(write, view).named();
    }

    /** Returns the refusal of a write that the router would have to do on the table itself. */
    public static RefusalException refusal(Modification write) {
        NamedView view = Objects.requireNonNull(write.target().table().through());
        return new RefusalException(
                "this write through view \"" + view.scan().table().name()
                        + "\" must run with its owner's rights, and the router needs more of the table than the view shows",
                "Show the serial and time columns in the view, and change only rows that each shard finds alone.");
    }

    private void show(List<TableColumn> image, List<TableColumn> own) {
        Map<Column, Scalar> inImage = new HashMap<>();
        for (TableColumn each : image) {
            hidden.add(each.column());
            write.target().columns().stream()
                    .filter(column -> column.number() == each.number())
                    .forEach(column -> inImage.put(column.column(), each.column()));
        }
        for (int index = 0; index < view.values().size(); index++) {
            Scalar value = view.values().get(index);
            Set<Column> read = Trees.freeColumns(value);
            if (!read.isEmpty() && inImage.keySet().containsAll(read) && !needsRouter(value)) {
                shown.putIfAbsent(
                        Trees.substitute(value, inImage), own.get(index).column());
            }
        }
    }

    private Optional<Modification> named() {
        Returning returning = new Returning(write.returning().values(), view.before(), view.after());
        Rel.Scan scan = view.scan();
        Modification bare = switch (write) {
            case Modification.Insert insert ->
                new Modification.Insert(
                        scan,
                        insert.columns().stream()
                                .map(column -> target(column, true))
                                .toList(),
                        insert.source(),
                        insert.values(),
                        insert.overriding(),
                        conflict(insert.onConflict()),
                        returning);
            case Modification.Update update ->
                new Modification.Update(
                        scan, writes(update.writes()), update.from(), own(update.condition()), returning);
            case Modification.Delete delete ->
                new Modification.Delete(scan, delete.using(), own(delete.condition()), returning);
            case Merge merge ->
                new Merge(
                        scan,
                        merge.source(),
                        own(merge.condition()),
                        merge.actions().stream().map(this::action).toList(),
                        returning);
        };
        Modification named = (Modification) bare.map(UnaryOperator.identity(), this::inView);
        return fits && view.conditions().stream().noneMatch(BackToView::needsRouter)
                ? Optional.of(named)
                : Optional.empty();
    }

    private Scalar inView(Scalar value) {
        Column column = shown.get(value);
        if (column != null) {
            return column;
        }
        fits &= !(value instanceof Column other && hidden.contains(other));
        Scalar mapped = value.map(this::inView);
        return mapped instanceof Subquery subquery ? subquery.withQuery(inView(subquery.query())) : mapped;
    }

    private Rel inView(Rel rel) {
        return rel.map(this::inView, this::inView);
    }

    private Merge.When action(Merge.When when) {
        Scalar condition = when.match() == Merge.Match.NOT_MATCHED_BY_SOURCE ? own(when.condition()) : when.condition();
        return new Merge.When(when.match(), condition, when.action(), writes(when.writes()), when.overriding());
    }

    private @Nullable OnConflict conflict(@Nullable OnConflict clause) {
        return clause == null
                ? null
                : new OnConflict(
                        clause.constraint(),
                        clause.arbiter(),
                        clause.arbiterCondition(),
                        view.excluded(),
                        writes(clause.writes()),
                        clause.condition());
    }

    /** Leaves out the terms that the view adds by itself. */
    private Scalar own(Scalar condition) {
        return Scalars.and(Scalars.conjuncts(condition).stream()
                .filter(term -> !view.conditions().contains(term))
                .toList());
    }

    private List<Write> writes(List<Write> writes) {
        return writes.stream()
                .map(each -> new Write(target(each.target(), false), each.value()))
                .toList();
    }

    private Target target(Target column, boolean inserted) {
        if (column.implied()) {
            return column;
        }
        Optional<TableColumn> own = write.target().columns().stream()
                .filter(each -> each.number() == column.number())
                .flatMap(each -> view.scan().columns().stream()
                        .filter(named -> named.column().equals(shown.get(each.column()))))
                .filter(named -> !(inserted && view.closed().contains(named.number())))
                .findFirst();
        fits &= own.isPresent();
        return own.map(named -> new Target(named.number(), named.column().name(), column.path()))
                .orElse(column);
    }

    private static boolean needsRouter(Scalar value) {
        return Scalars.any(value, node -> RouterCalls.readsClock(node) || RouterCalls.readsSession(node));
    }
}
