package dev.neki.planner.read;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.expression.Expr;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.ForeignAccess;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.TableRef;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.ForeignRead;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Step;
import dev.neki.planner.rewrite.Conditions;
import dev.neki.planner.rewrite.Workspace;
import dev.neki.planner.typing.KeyEqualities;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Turns the scan of a foreign table, with the filters and the limit above it, into one step for its connector. */
record ForeignLowering(Workspace workspace) {
    /** Whether the subtree is such a scan, under filters that the router can apply if the connector does not. */
    boolean takes(Rel rel) {
        return rel instanceof Rel.Filter filter
                ? takes(filter.input()) && isOffered(filter.condition())
                : rel instanceof Rel.Scan scan && scan.isForeign();
    }

    /** Returns the step of a subtree that it takes, whose fields are {@code outputs}. */
    Step step(Rel rel, List<Column> outputs) {
        List<Scalar> conjuncts = new ArrayList<>();
        Rel below = rel;
        while (below instanceof Rel.Filter filter) {
            conjuncts.addAll(0, Scalars.conjuncts(filter.condition()));
            below = filter.input();
        }
        Set<Column> read = new LinkedHashSet<>(outputs);
        conjuncts.forEach(conjunct -> read.addAll(Trees.freeColumns(conjunct)));
        List<Column> layout = List.copyOf(read);
        TableRef table = ((Rel.Scan) below).table();
        ForeignAccess access = requireNonNull(table.access());
        return new Step.ForeignScan(
                new ForeignRead(
                        table.oid(),
                        table.schema() + "." + table.name(),
                        access.role() == null ? workspace.options().role() : access.role(),
                        access.named(),
                        layout.stream().map(Column::name).toList()),
                conjuncts.stream()
                        .map(conjunct -> workspace.translator().translate(conjunct, layout))
                        .toList(),
                null,
                null,
                null);
    }

    /** Sets apart the conjuncts that a scan can take, so that only the rows that pass them go to level 3. */
    Rel withOfferedBelow(Rel rel) {
        if (rel instanceof Rel.Filter filter && takes(filter.input())) {
            List<Scalar> rest = Scalars.conjuncts(filter.condition());
            List<Scalar> offered = Conditions.take(
                    rest,
                    conjunct -> isOffered(conjunct)
                            && Conditions.readsOnly(conjunct, filter.input().outputs()));
            return rest.isEmpty() ? rel : Conditions.filter(Conditions.filter(filter.input(), offered), rest);
        }
        return rel;
    }

    /** Whether a join may look up this key batch by batch. A source that cannot would be read whole for each. */
    boolean allowsLookups(Rel rel, Scalar key) {
        if (!Trees.readsForeignTable(rel)) {
            return true;
        }
        Column column = new KeyEqualities(workspace.catalog()).column(key);
        return rel instanceof Rel.Project project
                ? project.assignments().stream()
                        .anyMatch(each -> each.column().equals(column) && allowsLookups(project.input(), each.value()))
                : takes(rel) && column != null && workspace.estimates().isIndexed(column);
    }

    /** Tells a scan whose rows go straight to a limit how many are enough. */
    static Operator limited(Operator input, @Nullable Expr count, @Nullable Expr offset) {
        return count == null
                ? input
                : changed(input, scan -> new Step.ForeignScan(scan.read(), scan.filters(), scan.keys(), count, offset));
    }

    /** Tells a scan that a join looks up which of its filters has the batch of keys. */
    static Operator lookedUp(Operator right, int parameter) {
        return changed(right, scan -> {
            List<Expr> filters = new ArrayList<>(scan.filters());
            List<Expr> keys = Conditions.take(
                    filters,
                    filter -> filter instanceof Expr.Quantified test
                            && test.array() instanceof Expr.Parameter batch
                            && batch.number() == parameter);
            return new Step.ForeignScan(scan.read(), filters, keys.isEmpty() ? null : keys.getFirst(), null, null);
        });
    }

    /** Changes the scan that an operator is, or only projects. */
    private static Operator changed(Operator operator, UnaryOperator<Step.ForeignScan> change) {
        Step step = switch (operator.step()) {
            case Step.ForeignScan scan -> change.apply(scan);
            case Step.Project project -> new Step.Project(changed(project.input(), change), project.values());
            default -> operator.step();
        };
        return new Operator(step, operator.fields(), operator.rows());
    }

    private boolean isOffered(Scalar condition) {
        return workspace.translator().canEvaluate(condition) && !Scalars.isVolatile(condition);
    }
}
