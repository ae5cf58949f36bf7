package dev.neki.planner.bind;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Modification.OnConflict;
import dev.neki.planner.bound.Modification.Returning;
import dev.neki.planner.bound.Modification.ViewCheck;
import dev.neki.planner.bound.Modification.ViewRules;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.typing.Leakproof;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Takes a write through one view, to the table or view beneath it.
 *
 * <pre>
 * UPDATE open_orders SET sum = 0 WHERE id = 1    =&gt;    UPDATE orders SET total = 0 WHERE status = 'open' AND id = 1
 * </pre>
 *
 * Valid for a view that is automatically updatable. It says nothing about rights, which {@link UpdatableViews} looks after.
 */
final class ThroughView {
    private final Binding binding;
    private final ViewLayer layer;
    private final Modification named;
    private final WrittenDefaults defaults;
    private final ScannedTable row;
    private final ScannedTable excluded;
    private final RowImages images;
    private final List<Scalar> added = new ArrayList<>();
    private final boolean guards;

    /** Takes whether a security barrier is the router's to keep, which it is not if the shards get the view's name. */
    ThroughView(Binding binding, ViewLayer layer, Modification named, boolean guards) {
        this.guards = guards;
        this.binding = binding;
        this.layer = layer;
        this.named = named;
        this.defaults = new WrittenDefaults(binding, layer.view());
        this.row =
                new ScannedTable(binding.ids(), layer.beneath(), named.target().alias());
        this.excluded = new ScannedTable(binding.ids(), layer.beneath(), "excluded");
        this.images = new RowImages(binding, layer.beneath());
    }

    /** A system column joins the scan when an expression first names it, so the scan is made last. */
    Modification write() {
        Modification write = (Modification) named.map(UnaryOperator.identity(), this::over);
        Returning returning = images.returning(
                write.returning().values(), checks(write.returning().view()));
        return switch (write) {
            case Modification.Insert given -> {
                Modification.Insert insert = defaults.inView(given);
                OnConflict conflict = conflict(insert.onConflict());
                yield new Modification.Insert(
                        scan(),
                        insert.columns().stream().map(layer::target).toList(),
                        insert.source(),
                        insert.values(),
                        insert.overriding(),
                        conflict,
                        returning);
            }
            case Modification.Update update -> {
                Scalar condition = shown(update.condition());
                yield new Modification.Update(
                        scan(), targeted(defaults.inUpdate(update.writes())), update.from(), condition, returning);
            }
            case Modification.Delete delete -> {
                Scalar condition = shown(delete.condition());
                yield new Modification.Delete(scan(), delete.using(), condition, returning);
            }
            case Merge merge -> {
                Scalar condition = shown(merge.condition());
                List<Merge.When> actions =
                        merge.actions().stream().map(this::action).toList();
                yield new Merge(scan(), merge.source(), condition, actions, returning);
            }
        };
    }

    /** Returns an expression over the view's row as one over the row beneath. */
    Scalar over(Scalar value) {
        return Trees.rewrite(value, this::beneath);
    }

    /** Returns the view's conditions that {@link #write} has put into the statement and its checks. */
    List<Scalar> added() {
        return added;
    }

    private Scalar ownCondition() {
        Scalar own = layer.condition(row);
        added.addAll(Scalars.conjuncts(own));
        return own;
    }

    private Rel.Scan scan() {
        return row.scan(layer.only(), null);
    }

    private Scalar beneath(Scalar node) {
        if (!(node instanceof Column)) {
            return node;
        }
        Scalar value = RowImages.replace(node, named.target().columns(), number -> layer.value(number, row));
        if (named instanceof Modification.Insert insert && insert.onConflict() != null) {
            value = RowImages.replace(value, insert.onConflict().excluded(), number -> layer.value(number, excluded));
        }
        return images.replace(value, named.returning(), named, layer::value);
    }

    private @Nullable OnConflict conflict(@Nullable OnConflict clause) {
        return clause == null
                ? null
                : new OnConflict(
                        clause.constraint(),
                        clause.arbiter(),
                        clause.arbiterCondition(),
                        excluded.columns(),
                        targeted(defaults.inUpdate(clause.writes())),
                        clause.condition());
    }

    /** The rows that the view hides match no source, and yet no clause is for them. */
    private Merge.When action(Merge.When when) {
        return new Merge.When(
                when.match(),
                when.match() == Merge.Match.NOT_MATCHED_BY_SOURCE ? shown(when.condition()) : when.condition(),
                when.action(),
                targeted(defaults.inView(when)),
                when.overriding());
    }

    private List<Write> targeted(List<Write> writes) {
        return writes.stream()
                .map(write -> new Write(layer.target(write.target()), write.value()))
                .toList();
    }

    /** Restricts a condition to the view's rows. Behind a barrier, only its leakproof terms may see any others. */
    private Scalar shown(Scalar condition) {
        Scalar own = ownCondition();
        Leakproof leakproof = new Leakproof(binding.catalog());
        List<Scalar> terms = new ArrayList<>(Scalars.conjuncts(condition));
        List<Scalar> leaky =
                terms.stream().filter(term -> !leakproof.test(term)).toList();
        if (!guards || !layer.view().hasOption("security_barrier") || leaky.isEmpty() || own.equals(Scalar.TRUE)) {
            return Scalars.and(List.of(own, condition));
        }
        terms.removeAll(leaky);
        // These choose shards and indexes, which nothing inside a CASE does.
        Scalars.conjuncts(own).stream().filter(leakproof::test).forEach(terms::add);
        terms.add(
                new Scalar.Case(List.of(new Scalar.Case.When(own, Scalars.and(leaky))), Scalar.FALSE, SqlType.BOOLEAN));
        return Scalars.and(terms);
    }

    /** Adds this view's check to those of the views above it. */
    private @Nullable ViewRules checks(@Nullable ViewRules above) {
        Relation view = layer.view();
        Optional<String> option = view.option("check_option");
        boolean inherited = above != null && above.cascaded();
        boolean cascaded =
                inherited || option.filter("cascaded"::equalsIgnoreCase).isPresent();
        List<ViewCheck> checks = new ArrayList<>(above == null ? List.of() : above.checks());
        Scalar own = inherited || option.isPresent() ? ownCondition() : Scalar.TRUE;
        if (!own.equals(Scalar.TRUE)) {
            checks.addFirst(new ViewCheck(view.name(), own));
        }
        return named instanceof Modification.Delete
                        || (checks.isEmpty() && !(cascaded && Views.isDefinedByUser(layer.beneath())))
                ? null
                : new ViewRules(above == null ? view.name() : above.view(), checks, shownRow(), cascaded, false);
    }

    private List<Scalar> shownRow() {
        Relation table = layer.beneath();
        if (!binding.catalog().hasPrivilege(binding.role(), table, "SELECT")
                || binding.catalog().isBoundByPolicies(binding.role(), table)) {
            return List.of();
        }
        return IntStream.range(0, table.columns().size())
                .<Scalar>mapToObj(index -> table.columns().get(index).generated() == Attribute.Generated.VIRTUAL
                        ? Scalar.Constant.of("virtual", SqlType.TEXT)
                        : row.columns().get(index).column())
                .toList();
    }
}
