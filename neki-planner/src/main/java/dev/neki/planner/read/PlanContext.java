package dev.neki.planner.read;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.clock.NowLiteral;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.rewrite.Workspace;
import dev.neki.planner.route.BackToView;
import dev.neki.planner.route.RouterCalls;
import dev.neki.planner.sql.Slot;
import dev.neki.planner.sql.SqlText;
import dev.neki.planner.sql.SqlWriter;
import dev.neki.planner.typing.Expressions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** What is known while one statement is planned, and how its subtrees become routes. Not thread-safe. */
public final class PlanContext {
    private static final SqlType TIMESTAMPTZ = SqlType.of(Oid.TIMESTAMPTZ);

    /** The session's values are numbered upwards from here. Permits are numbered downwards from -3, and never meet them. */
    private static final int FIRST_SESSION_VALUE = Integer.MIN_VALUE;

    private final Placements placements;
    private final List<SqlType> parameters;
    private final Workspace workspace;
    private final Rel root;
    private final Scalar.Parameter transactionTime;
    private final Scalar.Parameter statementTime;

    public PlanContext(Placements placements, Footprints footprints, PlanOptions options, BoundStatement statement) {
        this.placements = placements;
        this.parameters = statement.parameters();
        this.root = statement.root();
        this.workspace = Workspace.of(placements, footprints, options, statement);
        this.transactionTime = new Scalar.Parameter(-1, TIMESTAMPTZ);
        this.statementTime = new Scalar.Parameter(-2, TIMESTAMPTZ);
    }

    public Catalog catalog() {
        return placements.catalog();
    }

    public Placements placements() {
        return placements;
    }

    public PlanOptions options() {
        return workspace.options();
    }

    public Ids ids() {
        return workspace.ids();
    }

    public Expressions expressions() {
        return workspace.expressions();
    }

    /** Returns what the rewrites share: localities, estimates and the translator among them. */
    public Workspace workspace() {
        return workspace;
    }

    Rel root() {
        return root;
    }

    /** Returns the type OID of each of the client's parameters. */
    public List<Integer> parameterTypes() {
        return parameters.stream().map(SqlType::oid).toList();
    }

    /**
     * Writes a query or a write as a route, with the router's time for {@code now()} and the like. Its inputs are
     * numbered as {@link #inputs} lists them.
     *
     * @param names the names of the result's columns, or none where they do not matter
     */
    public Route route(Rel rel, List<Column> outputs, List<String> names, ShardSelector shards) {
        return route(rel, outputs, shards, written -> new SqlWriter(catalog()).write(written, outputs, names));
    }

    /** Writes a query that reads its inputs from settings. See {@link SqlWriter#writeStaged}. */
    Route stagedRoute(Rel rel, List<Column> outputs, ShardSelector shards) {
        return route(rel, outputs, shards, written -> new SqlWriter(catalog()).writeStaged(written, outputs));
    }

    private Route route(Rel rel, List<Column> outputs, ShardSelector shards, Function<Rel, SqlText> writer) {
        List<Integer> inputs = inputs(rel).stream().map(Rel.Input::id).toList();
        PermittedReads permitted = new PermittedReads(workspace);
        Rel written = Trees.rewrite(permitted.apply(BackToView.apply(rel), outputs), this::withRouterValues);
        SettingReads reads = new SettingReads(workspace, parameters.size());
        if (workspace.sideQueries().bindsEarly()
                && inputs.isEmpty()
                && workspace.localities().readsTables(rel)) {
            written = Trees.rewrite(written, reads::rewrite);
        }
        SqlText text = writer.apply(written);
        Map<Integer, RouteParameter> special = new HashMap<>(permitted.permits());
        special.putAll(reads.settings());
        return new Route(
                text.sql(),
                text.slots().stream()
                        .map(slot -> parameter(slot, inputs, special))
                        .toList(),
                shards,
                false,
                rel instanceof Rel.Limit limit
                        && limit.count() != null
                        && limit.ties().isEmpty());
    }

    /** Returns the input leaves of a tree. */
    public static List<Rel.Input> inputs(Rel rel) {
        List<Rel.Input> inputs = new ArrayList<>();
        Trees.walk(
                rel,
                node -> {
                    if (node instanceof Rel.Input input && !inputs.contains(input)) {
                        inputs.add(input);
                    }
                },
                scalar -> {});
        return inputs;
    }

    private Scalar withRouterValues(Scalar scalar) {
        if (scalar instanceof Scalar.Call call && RouterCalls.readsSession(call)) {
            return new Scalar.Parameter(
                    FIRST_SESSION_VALUE
                            + RouteParameter.SessionValue.FUNCTIONS.indexOf(
                                    call.function().name()),
                    call.type());
        }
        if (scalar instanceof Scalar.Call call && RouterCalls.readsClock(call)) {
            return call.function().is("statement_timestamp") ? statementTime : transactionTime;
        }
        if (!(scalar instanceof Scalar.Constant literal && RouterCalls.readsClock(literal))) {
            return scalar;
        }
        int type = literal.type().oid();
        Scalar text = Scalar.Constant.of(literal.text(), SqlType.TEXT);
        return expressions()
                .cast(
                        NowLiteral.hasParts(type)
                                ? expressions().spellingOutNow(text, type, transactionTime)
                                : transactionTime,
                        literal.type());
    }

    private RouteParameter parameter(Slot slot, List<Integer> inputs, Map<Integer, RouteParameter> special) {
        return switch (slot) {
            case Slot.Parameter(int number, SqlType type) -> {
                if (number == transactionTime.number()) {
                    yield new RouteParameter.TransactionTime();
                }
                if (number == statementTime.number()) {
                    yield new RouteParameter.StatementTime();
                }
                RouteParameter known = special.get(number);
                if (number < FIRST_SESSION_VALUE + RouteParameter.SessionValue.FUNCTIONS.size()) {
                    yield new RouteParameter.SessionValue(
                            RouteParameter.SessionValue.FUNCTIONS.get(number - FIRST_SESSION_VALUE), type.oid());
                }
                if (known != null) {
                    yield known;
                }
                yield number <= parameters.size()
                        ? new RouteParameter.Client(
                                number - 1, parameters.get(number - 1).oid())
                        : new RouteParameter.Computed(number, type.oid());
            }
            case Slot.InputColumn column -> {
                int element = column.viaText() ? Oid.TEXT : column.type().oid();
                yield new RouteParameter.InputColumn(
                        inputs.indexOf(column.input()),
                        column.index(),
                        catalog().type(element).array(),
                        element);
            }
            case Slot.InputRows rows -> new RouteParameter.InputRows(inputs.indexOf(rows.input()));
            case Slot.Outer outer ->
                throw new IllegalArgumentException("a route reads the outer column " + outer.column());
        };
    }
}
