package dev.neki.planner.bound;

import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Walks and rewrites whole trees, through the bodies of subqueries. */
public final class Trees {
    private static final int MAX_REFERENCES = 200_000;

    private Trees() {}

    /** Visits each operator and each expression node, parents first. The definition of a view scan is not visited. */
    public static void walk(Rel rel, Consumer<Rel> rels, Consumer<Scalar> scalars) {
        rels.accept(rel);
        List<Rel> inputs = rel.inputs();
        for (int index = 0; index < inputs.size(); index++) {
            walk(inputs.get(index), rels, scalars);
        }
        walkAll(rel.scalars(), rels, scalars);
    }

    /** Walks take a fifth of planning's time, and iterators would double that. */
    private static void walkAll(List<Scalar> roots, Consumer<Rel> rels, Consumer<Scalar> scalars) {
        for (int index = 0; index < roots.size(); index++) {
            walk(roots.get(index), rels, scalars);
        }
    }

    /** Visits each expression node, and the operators of its subqueries, parents first. */
    public static void walk(Scalar scalar, Consumer<Rel> rels, Consumer<Scalar> scalars) {
        scalars.accept(scalar);
        walkAll(scalar.children(), rels, scalars);
        if (scalar instanceof Subquery subquery) {
            walk(subquery.query(), rels, scalars);
        }
    }

    /** Tells whether any expression node of a subtree passes the test. */
    public static boolean any(Rel rel, Predicate<Scalar> test) {
        boolean[] found = {false};
        walk(rel, node -> {}, scalar -> found[0] |= test.test(scalar));
        return found[0];
    }

    /** Returns the operators of a subtree, those in subqueries too, parents first. */
    public static List<Rel> nodes(Rel rel) {
        List<Rel> nodes = new ArrayList<>();
        walk(rel, nodes::add, scalar -> {});
        return nodes;
    }

    /** Returns the scans whose rows a lock takes. */
    public static List<Rel.Scan> lockedScans(Rel.Lock lock) {
        return scans(lock.input()).stream()
                .filter(scan -> lock.locks(scan.id()))
                .toList();
    }

    /** Returns every scan: those in subqueries, those behind view scans and the targets of writes too. */
    public static List<Rel.Scan> scans(Rel root) {
        List<Rel.Scan> scans = new ArrayList<>();
        Consumer<Rel> collect = rel -> {
            if (rel instanceof Rel.Scan scan) {
                scans.add(scan);
            } else if (rel instanceof Modification write) {
                scans.add(write.target());
            } else if (rel instanceof Rel.ViewScan view) {
                scans.addAll(scans(view.definition()));
            }
        };
        walk(root, collect, scalar -> {});
        return scans;
    }

    /** Whether a connector reads any of the tree's scans. */
    public static boolean readsForeignTable(Rel root) {
        return scans(root).stream().anyMatch(Rel.Scan::isForeign);
    }

    /** Returns the columns that the expression uses and does not define, in order of first use. */
    public static Set<Column> freeColumns(Scalar scalar) {
        if (scalar instanceof Column column) {
            return Set.of(column);
        }
        if (scalar instanceof Scalar.Constant || scalar instanceof Scalar.Parameter) {
            return Set.of();
        }
        ColumnUses uses = new ColumnUses();
        walk(scalar, uses::define, uses::use);
        return uses.free();
    }

    /** Returns the outer references of a subtree, in order of first use. */
    public static Set<Column> freeColumns(Rel rel) {
        ColumnUses uses = new ColumnUses();
        walk(rel, uses::define, uses::use);
        return uses.free();
    }

    /** Whether the subtree uses no column of an outer query and no CTE from outside. */
    public static boolean isClosed(Rel rel) {
        ColumnUses uses = new ColumnUses();
        BitSet readCtes = new BitSet();
        BitSet ownCtes = new BitSet();
        walk(
                rel,
                node -> {
                    uses.define(node);
                    if (node instanceof Rel.CteScan scan) {
                        readCtes.set(scan.cte());
                    } else if (node instanceof Rel.With with) {
                        with.ctes().forEach(cte -> ownCtes.set(cte.id()));
                    }
                },
                uses::use);
        readCtes.andNot(ownCtes);
        return readCtes.isEmpty() && uses.free().isEmpty();
    }

    /** Replaces references to columns, also where a subquery makes them. */
    public static Scalar substitute(Scalar scalar, Map<Column, ? extends Scalar> values) {
        // Substituting layer by layer can double an expression each time.
        int[] references = {0};
        return rewrite(scalar, node -> {
            if (node instanceof Column && ++references[0] > MAX_REFERENCES) {
                throw new BindException(
                        BindException.TOO_COMPLEX,
                        "an expression expands to more than " + MAX_REFERENCES + " column references");
            }
            return replace(node, values);
        });
    }

    /** Replaces outer references in a subtree. */
    public static Rel substitute(Rel rel, Map<Column, ? extends Scalar> values) {
        return rewrite(rel, node -> replace(node, values));
    }

    /** Applies a rewrite to each expression node, children first. */
    public static Scalar rewrite(Scalar scalar, UnaryOperator<Scalar> rewrite) {
        Scalar mapped = scalar.map(child -> rewrite(child, rewrite));
        if (mapped instanceof Subquery subquery) {
            mapped = subquery.withQuery(rewrite(subquery.query(), rewrite));
        }
        return rewrite.apply(mapped);
    }

    /** Applies a rewrite to each expression node of a subtree, children first. */
    public static Rel rewrite(Rel rel, UnaryOperator<Scalar> rewrite) {
        return rel.map(input -> rewrite(input, rewrite), scalar -> rewrite(scalar, rewrite));
    }

    /** Returns the worst volatility of the expressions in a subtree. A write or a sample is volatile. */
    public static Volatility volatility(Rel rel) {
        Volatility worst = switch (rel) {
            case Modification write -> Volatility.VOLATILE;
            case Rel.Scan scan when scan.sample() != null -> Volatility.VOLATILE;
            case Rel.ViewScan view -> volatility(view.definition());
            case RouterRel.Apply apply -> apply.volatility();
            default -> Volatility.IMMUTABLE;
        };
        for (Rel input : rel.inputs()) {
            worst = Scalars.worse(worst, volatility(input));
        }
        for (Scalar scalar : rel.scalars()) {
            worst = Scalars.worse(worst, Scalars.volatility(scalar));
        }
        return worst;
    }

    private static Scalar replace(Scalar node, Map<Column, ? extends Scalar> values) {
        Scalar value = node instanceof Column column ? values.get(column) : null;
        return value == null ? node : value;
    }

    private static final class ColumnUses {
        private final List<Column> used = new ArrayList<>();
        private final BitSet defined = new BitSet();

        void use(Scalar scalar) {
            if (scalar instanceof Column column) {
                used.add(column);
            }
        }

        void define(Rel rel) {
            switch (rel) {
                case Rel.Project project -> defineComputed(project.assignments());
                case Rel.Window window -> defineComputed(window.calls());
                case Rel.Aggregate aggregate -> defineComputed(Lists.concat(aggregate.keys(), aggregate.aggregates()));
                case Rel.SetOperation operation -> operation.outputs().forEach(this::define);
                case RouterRel.Apply apply -> apply.results().forEach(this::define);
                case Modification write -> defineRows(write);
                case Rel.Scan scan -> scan.columns().forEach(each -> define(each.column()));
                default -> {
                    if (rel.inputs().isEmpty()) {
                        rel.outputs().forEach(this::define);
                    }
                }
            }
        }

        /** A column that only passes through is defined further down, or else outside the subtree. */
        private void defineComputed(List<Assignment> assignments) {
            for (Assignment each : assignments) {
                if (!each.isIdentity()) {
                    define(each.column());
                }
            }
        }

        private void define(Column column) {
            defined.set(column.id());
        }

        private void defineRows(Modification write) {
            List<TableColumn> columns = new ArrayList<>(write.target().columns());
            columns.addAll(write.returning().before());
            columns.addAll(write.returning().after());
            if (write instanceof Modification.Insert insert && insert.onConflict() != null) {
                columns.addAll(insert.onConflict().excluded());
            }
            columns.forEach(each -> define(each.column()));
            defineComputed(write.returning().values());
        }

        Set<Column> free() {
            used.removeIf(column -> defined.get(column.id()));
            return used.isEmpty() ? Set.of() : new LinkedHashSet<>(used);
        }
    }
}
