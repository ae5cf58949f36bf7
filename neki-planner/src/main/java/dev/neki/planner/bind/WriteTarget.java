package dev.neki.planner.bind;

import dev.neki.parser.ast.TableRef;
import dev.neki.planner.bind.Source.Field;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a statement writes to. For a {@link SimpleView} that is the table: its columns under the view's names, and the
 * view's condition.
 */
final class WriteTarget {
    private final Binding binding;
    private final Relation named;
    private final String alias;
    private final boolean only;
    private final boolean storesRows;
    private final ScannedTable table;

    /** The named view and then those beneath it; none if the statement is left to write what it names. */
    private final List<SimpleView> layers = new ArrayList<>();

    private boolean onlyByName;

    /**
     * Resolves the target.
     *
     * @param privileges what the statement needs on it
     */
    WriteTarget(Binding binding, TableRef reference, List<String> privileges) {
        this.binding = binding;
        storesRows = !privileges.equals(List.of("DELETE"));
        named = binding.relation(reference.name());
        alias = FromBinder.name(reference.alias(), named.name());
        if (Views.isDefinedByUser(named) && !(addLayers(named, privileges) && canBeRouted())) {
            layers.clear();
        }
        only = layers.isEmpty() ? reference.only() : layers.getFirst().scan().only();
        table = new ScannedTable(binding.ids(), layers.isEmpty() ? named : base(), alias);
    }

    Rel.Scan scan() {
        return table.scan(only, null);
    }

    Source source() {
        return source(table, alias);
    }

    /** Returns another image of the row, such as EXCLUDED. */
    ScannedTable image(String name) {
        return new ScannedTable(binding.ids(), table.relation(), name);
    }

    Source source(ScannedTable image, String name) {
        if (layers.isEmpty()) {
            return image.source(List.of());
        }
        SimpleView view = layers.getFirst();
        List<Scalar> values =
                view.values().stream().map(value -> view.over(image, value)).toList();
        return new ComputedSource(
                        binding.ids(), Field.list(name, values, columnNames(), List.of()), SqlType.of(named.rowType()))
                .source(name, List.of(), List.of());
    }

    /** Returns the view's condition, or TRUE. */
    Scalar condition() {
        return layers.isEmpty()
                ? Scalar.TRUE
                : layers.getFirst().over(table, Scalars.and(layers.getFirst().conditions()));
    }

    Modification.@Nullable ViewRules rules() {
        if (layers.isEmpty()) {
            return null;
        }
        if (onlyByName) {
            // The shard makes the checks, so all that matters is that it can evaluate the conditions.
            return new Modification.ViewRules(
                    named.name(), List.of(new Modification.ViewCheck(named.name(), condition())), List.of(), true);
        }
        List<Modification.ViewCheck> checks = new ArrayList<>();
        boolean cascaded = false;
        for (int depth = 0; storesRows && depth < layers.size(); depth++) {
            SimpleView layer = layers.get(depth);
            int inherited = depth + 1 < layers.size()
                    ? layers.get(depth + 1).conditions().size()
                    : 0;
            List<Scalar> own =
                    layer.conditions().subList(inherited, layer.conditions().size());
            Optional<String> option = layer.view().option("check_option");
            if ((cascaded || option.isPresent()) && !own.isEmpty()) {
                checks.addFirst(new Modification.ViewCheck(layer.view().name(), layer.over(table, Scalars.and(own))));
            }
            cascaded |= option.filter("cascaded"::equalsIgnoreCase).isPresent();
        }
        return checks.isEmpty() ? null : new Modification.ViewRules(named.name(), checks, shownRow(), false);
    }

    private List<Scalar> shownRow() {
        Relation base = table.relation();
        if (!binding.catalog().hasPrivilege(binding.role(), base, "SELECT")
                || binding.catalog().isBoundByPolicies(binding.role(), base)) {
            return List.of();
        }
        return IntStream.range(0, base.columns().size())
                .<Scalar>mapToObj(index -> base.columns().get(index).generated() == Attribute.Generated.VIRTUAL
                        ? Scalar.Constant.of("virtual", SqlType.TEXT)
                        : table.columns().get(index).column())
                .toList();
    }

    List<String> columnNames() {
        return named.columns().stream().map(Attribute::name).toList();
    }

    /** Returns the table's column that the statement knows by this name. */
    Attribute column(String name) {
        Attribute column = named.column(name)
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_COLUMN,
                        "column \"" + name + "\" of relation \"" + named.name() + "\" does not exist"));
        if (layers.isEmpty()) {
            return column;
        }
        Scalar value = layers.getFirst().values().get(named.columns().indexOf(column));
        return layers.getFirst().scan().columns().stream()
                .filter(each -> each.number() > 0 && each.column().equals(value))
                .findFirst()
                .flatMap(each -> table.relation().column(each.column().name()))
                .orElseThrow(() -> new BindException(
                        BindException.NOT_SUPPORTED,
                        "cannot write to column \"" + name + "\" of view \"" + named.name() + "\""));
    }

    /** Adds a view and those beneath it, and tells whether all are simple. */
    private boolean addLayers(Relation view, List<String> privileges) {
        Views views = new Views(binding);
        int seen = binding.expandedViews().size();
        BoundQuery definition = views.definition(view);
        SimpleView layer = SimpleView.of(view, definition).orElse(null);
        if (layer == null) {
            return false;
        }
        layers.add(layer);
        onlyByName |= layer.shielded()
                || view.hasOption("security_barrier")
                || !privileges.stream()
                        .allMatch(privilege -> views.isTransparent(view, definition.rel(), seen, privilege));
        return SimpleView.beneath(view, binding)
                .map(inner -> addLayers(inner, privileges))
                .orElse(true);
    }

    /** The policies that bind a view's owner may read other tables than those that bind the role. */
    private boolean canBeRouted() {
        SimpleView view = layers.getFirst();
        return !onlyByName
                || !(base().rowSecurity()
                        || Stream.concat(view.values().stream(), view.conditions().stream())
                                .anyMatch(Scalars::hasSubquery));
    }

    private Relation base() {
        return binding.catalog().relation(layers.getFirst().scan().table().oid());
    }
}
