package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.CurrentOf;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Iteration;
import dev.neki.parser.plpgsql.Step;
import dev.neki.parser.plpgsql.Target;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs one loop. */
final class Loops {
    private final Activation run;
    private final Scope outer;
    private final Scope scope;
    private final Step.Loop loop;
    private Flow after = Flow.NEXT;
    private boolean entered;

    Loops(Activation run, Scope outer, Step.Loop loop) {
        this.run = run;
        this.outer = outer;
        this.scope = outer.inner(loop.label());
        this.loop = loop;
    }

    Flow execute() {
        switch (loop.iteration()) {
            case null -> {
                while (iterate()) {}
                return after;
            }
            case Iteration.While each -> {
                while (new Expressions(run, scope).isTrue(each.condition()) && iterate()) {}
                return after;
            }
            case Iteration.Range range -> overRange(range);
            case Iteration.OverRows each -> overRows(each.targets(), new Queries(run, scope, true).rows(each.rows()));
            case Iteration.OverCursor each -> overCursor(each);
            case Iteration.OverArray each -> overArray(each);
        }
        run.setFound(entered);
        return after;
    }

    /** Runs the steps once, and tells whether the loop goes on. */
    private boolean iterate() {
        entered = true;
        Flow flow = new Steps(run, scope).run(loop.steps());
        run.location().at(loop);
        if (!flow.concernsLoop(loop.label())) {
            after = flow;
            return false;
        }
        return flow.kind() != Flow.Kind.EXIT;
    }

    private void overRange(Iteration.Range range) {
        Expressions expressions = new Expressions(run, outer);
        long from = expressions.integer(range.from(), "lower bound of FOR loop cannot be null");
        long to = expressions.integer(range.to(), "upper bound of FOR loop cannot be null");
        long step = range.step() == null ? 1 : expressions.integer(range.step(), "BY value of FOR loop cannot be null");
        if (step <= 0) {
            throw Errors.of(SqlState.INVALID_PARAMETER_VALUE, "BY value of FOR loop must be greater than zero");
        }
        Variable counter = scope.declare(new Variable(range.variable(), SqlType.INTEGER));
        for (long index = from; range.reverse() ? index >= to : index <= to; index += range.reverse() ? -step : step) {
            counter.set(Value.of(SqlType.INTEGER, Long.toString(index)));
            if (!iterate()) {
                break;
            }
        }
    }

    private void overRows(List<Target> targets, Queries.Rows rows) {
        try (RoutineHost.MoreRows more = rows.more()) {
            run.location().at(loop);
            if (rows.texts().isEmpty()) {
                new Targets(run, scope).assignResult(targets, rows.columns(), null);
            }
            Supplier<Boolean> all = () -> {
                for (List<List<@Nullable String>> batch = rows.texts();
                        !batch.isEmpty();
                        batch = more == null ? List.of() : more.fetch(rows.batch())) {
                    for (List<@Nullable String> row : batch) {
                        new Targets(run, scope).assignResult(targets, rows.columns(), row);
                        if (!iterate()) {
                            return false;
                        }
                    }
                }
                return true;
            };
            var unused = rows.ofQuery() ? all.get() : run.transaction().inWritingLoop(all);
        }
    }

    private void overCursor(Iteration.OverCursor each) {
        Cursors cursors = new Cursors(run, outer);
        Variable variable = outer.require(each.cursor().cursor(), run.catalog()).variable();
        Value before = variable.value();
        String name = cursors.open(each.cursor());
        Variable row = scope.declare(new Variable(each.variable(), SqlType.RECORD));
        if (mayOutliveCursor()) {
            RoutineHost.Result all = cursors.fetch(name, CursorStatement.Fetch.ALL);
            cursors.close(name);
            overRows(
                    List.of(new Target(List.of(each.variable()), List.of(), Position.NONE)),
                    new Queries.Rows(requireNonNull(all.columns()), all.rows(), true, null, 0));
        } else {
            for (RoutineHost.Result next = cursors.fetch(name, 1);
                    !next.rows().isEmpty();
                    next = cursors.fetch(name, 1)) {
                row.set(Value.row(requireNonNull(next.columns()), next.rows().getFirst(), run.host()));
                if (!iterate()) {
                    break;
                }
            }
            cursors.close(name);
        }
        if (before.isNull()) {
            variable.set(before);
        }
    }

    /** A COMMIT closes the cursor, so a loop that may commit, and does not use the cursor itself, reads all rows first. */
    private boolean mayOutliveCursor() {
        List<Node> nodes = loop.steps().stream()
                .flatMap(step -> Trees.findAll(step, Node.class).stream())
                .toList();
        return nodes.stream()
                        .anyMatch(node ->
                                node instanceof Step.EndTransaction || node instanceof Call || node instanceof Do)
                && nodes.stream().noneMatch(node -> node instanceof CurrentOf || node instanceof Step.Fetch);
    }

    private void overArray(Iteration.OverArray each) {
        Value value = new Expressions(run, scope).evaluate(each.array());
        if (value.isNull()) {
            throw Errors.of("22004", "FOREACH expression must not be null");
        }
        Catalog catalog = run.catalog();
        PgType type = catalog.baseType(value.type().oid());
        if (!type.isArray()) {
            throw Errors.of(
                    "42804",
                    "FOREACH expression must yield an array, not type "
                            + value.type().displayName(run.host().names()));
        }
        if (catalog.type(type.element()).array() != type.oid()) {
            value = new Casts(run.host())
                    .to(SqlType.of(catalog.type(type.element()).array()), value);
        }
        ArrayLiteral array = ArrayLiteral.parse(
                requireNonNull(value.text()), catalog.type(type.element()).delimiter());
        if (each.slice() > array.dimensions().size()) {
            throw Errors.of(
                    "2202E",
                    "slice dimension (" + each.slice() + ") is out of the valid range 0.."
                            + array.dimensions().size());
        }
        Scope.Match first = scope.require(each.targets().getFirst().name(), catalog);
        boolean takesArray = each.targets().size() == 1
                && first.fields().isEmpty()
                && catalog.type(first.variable().type().oid()).isArray();
        if (takesArray != (each.slice() > 0)) {
            throw Errors.of(
                    "42804",
                    takesArray
                            ? "FOREACH loop variable must not be of an array type"
                            : "FOREACH ... SLICE loop variable must be of an array type");
        }
        List<Value> items = each.slice() > 0
                ? array.slices(each.slice()).stream()
                        .map(slice -> Value.of(SqlType.of(type.oid()), slice.print()))
                        .toList()
                : array.elements().stream()
                        .map(element -> Value.of(SqlType.of(type.element()), element))
                        .toList();
        for (Value item : items) {
            store(each.targets(), item);
            if (!iterate()) {
                break;
            }
        }
    }

    private void store(List<Target> targets, Value item) {
        if (targets.size() == 1) {
            new Targets(run, scope).assign(targets.getFirst(), item);
        } else if (item.isNull() || item.type().isRow(run.catalog())) {
            new Targets(run, scope).assignRow(targets, item);
        } else {
            throw Errors.of("42804", "cannot assign non-composite value to a row variable");
        }
    }
}
