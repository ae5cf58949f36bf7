package dev.neki.planner.code;

import dev.neki.planner.bind.Binder;
import dev.neki.planner.bind.Variables;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.typing.TypeRules;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The variables of the code that is being bound, with their scopes and all that is assigned to them. */
final class VariableTable implements Variables {
    private final Catalog catalog;
    private final Ids ids;
    private final Set<Integer> shapeless;
    private final Map<List<String>, Column> inputs = new HashMap<>();
    private final Map<Column, List<BoundCode.Value>> assignments = new HashMap<>();
    private final Set<BoundCode.Feature> features = EnumSet.noneOf(BoundCode.Feature.class);

    /** The variables and fields that are sure to have been assigned at the present step. The others may still be NULL. */
    private Set<Column> assigned = new HashSet<>();

    private Namespace names;
    private Conflict conflict = Conflict.USE_COLUMN;
    private int count;

    /**
     * Makes a table with no variables yet.
     *
     * @param shapeless the numbers of the records whose fields have no one type. This adds those that it finds
     */
    VariableTable(Catalog catalog, Ids ids, @Nullable String label, Set<Integer> shapeless) {
        this.catalog = catalog;
        this.ids = ids;
        this.shapeless = shapeless;
        this.names = new Namespace(null, label);
    }

    Map<List<String>, Column> inputs() {
        return inputs;
    }

    Map<Column, List<BoundCode.Value>> assignments() {
        return assignments;
    }

    Set<BoundCode.Feature> features() {
        return features;
    }

    Namespace names() {
        return names;
    }

    @Override
    public Conflict conflict() {
        return conflict;
    }

    void resolveConflicts(Conflict rule) {
        conflict = rule;
    }

    /** Binds steps that may be left early or not be run at all, with a scope of their own. */
    void nested(@Nullable String label, Runnable steps) {
        Namespace outer = names;
        Set<Column> before = new HashSet<>(assigned);
        names = new Namespace(outer, label);
        steps.run();
        names = outer;
        assigned = before;
    }

    Variable declare(String name, SqlType type) {
        Variable variable = new Variable(count++, ids.column(name, type));
        if (new TypeRules(catalog).isComposite(type.oid())) {
            catalog.relation(catalog.baseType(type.oid()).relation())
                    .columns()
                    .forEach(field ->
                            variable.fields().put(field.name(), ids.column(field.name(), Binder.typeOf(field))));
        }
        names.put(name, variable);
        return variable;
    }

    /** Declares a variable whose first value comes from outside, under a name in {@link BoundCode#inputs}. */
    Variable declareInput(String name, SqlType type, String input) {
        Variable variable = declare(name, type);
        give(variable.whole(), List.of(input));
        variable.fields().forEach((field, column) -> give(column, List.of(input, field)));
        if (variable.isRecord()) {
            shapeless.add(variable.number());
        }
        return variable;
    }

    /** Lets a field be known by its bare name. */
    void alias(String name, Column field) {
        names.put(name, new Variable(count++, field));
    }

    void assign(Column place, Rel rows, Scalar value) {
        assignments.computeIfAbsent(place, first -> new ArrayList<>()).add(new BoundCode.Value(rows, value));
        assigned.add(place);
    }

    /** Returns a value of which nothing is known but its type. */
    Column unknown(SqlType type) {
        return ids.column("unknown", type);
    }

    /** Returns the field of a record that is being assigned a row, or null if the record's fields cannot be followed. */
    @Nullable
    Column recordField(Variable record, String name, SqlType type) {
        Column field = record.fields().computeIfAbsent(name, absent -> ids.column(name, type));
        if (!field.type().equals(type)) {
            forgetShape(record);
        }
        return shapeless.contains(record.number()) ? null : field;
    }

    void forgetShape(Variable record) {
        shapeless.add(record.number());
    }

    /** Returns the column of a variable or of its field. It is uninferred, and new, where that is not known. */
    Column place(Namespace.Found found) {
        if (found.rest().isEmpty()) {
            return found.variable().whole();
        }
        Column field =
                found.rest().size() > 1 || shapeless.contains(found.variable().number())
                        ? null
                        : found.variable().fields().get(found.rest().getFirst());
        return field == null ? unknown(SqlType.UNINFERRED) : field;
    }

    @Override
    public Optional<Scalar> find(List<String> name) {
        Optional<Scalar> variable = names.find(name).map(this::place).map(this::read);
        // The binder would take any other parameter for one of the client's.
        return variable.isEmpty() && name.getFirst().matches("\\$\\d+")
                ? Optional.of(unknown(SqlType.UNINFERRED))
                : variable;
    }

    /** The order of a record's fields may differ between its assignments, so only a composite type has one. */
    @Override
    public Optional<List<Column>> fields(List<String> name) {
        return names.find(name)
                .filter(found -> found.rest().isEmpty()
                        && !found.variable().isRecord()
                        && !found.variable().fields().isEmpty())
                .map(found -> found.variable().fields().values().stream()
                        .map(this::read)
                        .toList());
    }

    @Override
    public Scalar routerTime(Scalar clock) {
        features.add(BoundCode.Feature.READS_ROUTER_TIME);
        if (!(clock instanceof Scalar.Call call)) {
            return unknown(clock.type());
        }
        if (call.function().is("statement_timestamp")) {
            features.add(BoundCode.Feature.READS_ROUTER_STATEMENT_TIME);
        }
        // The search path may have a user's function of that name first.
        return call.function().isBuiltIn() ? unknown(clock.type()) : clock;
    }

    private Column read(Column place) {
        if (!assigned.contains(place) && place.type().isInferred()) {
            assign(place, Rel.Values.ONE_ROW, Scalar.Constant.of(null, place.type()));
        }
        return place;
    }

    private void give(Column place, List<String> input) {
        inputs.put(input, unknown(place.type()));
        assign(place, Rel.Values.ONE_ROW, Objects.requireNonNull(inputs.get(input)));
    }
}
