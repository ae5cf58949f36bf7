package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.cost.Estimates;
import dev.neki.planner.route.Localities;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The subtrees that have been cut out of a statement to run first, and come back as inputs or parameters. */
public final class SideQueries {
    private final Ids ids;
    private final Localities localities;
    private final Estimates estimates;
    private final Map<Integer, Rel> inputs = new HashMap<>();
    private final List<Value> values = new ArrayList<>();
    private final Set<Integer> oneRowInputs = new HashSet<>();
    private int lastParameter;
    private boolean bindsEarly;
    private boolean conceals;
    private boolean allowsBatches;
    private boolean runsBatches;
    private boolean callsRoutines;
    private boolean onlyReads;

    /** A query of at most one row, whose column gives a parameter its value. */
    public record Value(Scalar.Parameter parameter, Rel query, Column column) {}

    SideQueries(Ids ids, Localities localities, Estimates estimates, int parameterCount) {
        this.localities = localities;
        this.ids = ids;
        this.estimates = estimates;
        this.lastParameter = parameterCount;
    }

    /** Says, for the query that is planned next, whether {@link #bindsEarly} holds. */
    public void bindEarly(boolean early) {
        bindsEarly = early;
    }

    /**
     * Whether every route that reads tables must be bound when the statement starts, because a later one would get a later
     * snapshot. Such a route can wait for a parameter, but not for an input.
     */
    public boolean bindsEarly() {
        return bindsEarly;
    }

    /**
     * Starts on a query.
     *
     * @param mayHoldSnapshot whether it can hold a snapshot for routes that run again and again
     * @param statementOnlyReads whether its statement neither writes nor locks rows
     * @param withRoutines whether it calls functions that the router runs
     */
    public void startQuery(boolean mayHoldSnapshot, boolean statementOnlyReads, boolean withRoutines) {
        onlyReads = statementOnlyReads;
        allowsBatches = mayHoldSnapshot;
        callsRoutines = withRoutines;
        runsBatches = false;
    }

    /** Whether the query may have batches, and its statement neither writes nor locks rows. */
    boolean isPlainRead() {
        return allowsBatches() && onlyReads;
    }

    boolean callsRoutines() {
        return callsRoutines;
    }

    /** Whether the query may have a {@link RouterRel.BatchedApply}. Hidden rows are read by a function, which no index serves well. */
    boolean allowsBatches() {
        return allowsBatches && !conceals;
    }

    /** Says that the query has one. It must hold a snapshot, and so none of its routes need be bound early. */
    void runBatches() {
        runsBatches = true;
        bindsEarly = false;
        localities.forgetLate();
    }

    /** Notes that the inputs with these ids have one row at most. */
    void markOneRow(List<Integer> readers) {
        oneRowInputs.addAll(readers);
    }

    boolean isOneRow(Rel.Input input) {
        return oneRowInputs.contains(input.id());
    }

    public boolean runsBatches() {
        return runsBatches;
    }

    /** Says that the statement computes with values that the client has no right to see. */
    public void conceal() {
        conceals = true;
    }

    public boolean conceals() {
        return conceals;
    }

    /** Whether a route may get a computed value. One that is bound early gets it in a setting, which the client can read. */
    public boolean passesValues() {
        return !(bindsEarly && conceals);
    }

    /** Returns the leaf that stands for these columns of a query's rows. */
    public Rel.Input ship(Rel query, List<Column> columns) {
        Rel.Input input = new Rel.Input(ids.next(), columns.stream().distinct().toList());
        inputs.put(input.id(), query);
        estimates.expectRows(input, estimates.rows(query));
        if (bindsEarly) {
            localities.markLate(input);
        }
        return input;
    }

    /** Returns the query behind an input; nothing if a write plan supplies its rows. */
    public Optional<Rel> source(Rel.Input input) {
        return Optional.ofNullable(inputs.get(input.id()));
    }

    /** Returns the parameter that stands for the value of a query of at most one row. */
    Scalar.Parameter compute(Rel query, Column column) {
        Scalar.Parameter parameter = parameter(column.type());
        values.add(new Value(parameter, query, column));
        return parameter;
    }

    /** Returns the values that have been cut out since the last call. Each may use those before it. */
    public List<Value> takeValues() {
        List<Value> taken = List.copyOf(values);
        values.clear();
        return taken;
    }

    /** Returns a new parameter, numbered past the client's. */
    public Scalar.Parameter parameter(SqlType type) {
        return new Scalar.Parameter(++lastParameter, type);
    }
}
