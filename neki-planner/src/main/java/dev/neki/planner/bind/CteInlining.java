package dev.neki.planner.bind;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Drops the common table expressions that nothing reads and that write nothing, and puts those that are read once, and
 * whose evaluation cannot be observed, where they are read.
 */
final class CteInlining {
    private final Map<Integer, Cte> inlined = new HashMap<>();

    /** A common table expression, and whether it was declared MATERIALIZED. */
    record Candidate(Cte cte, boolean materialized) {}

    private CteInlining() {}

    /** Each candidate reads only those before it, and itself. */
    static Rel apply(List<Candidate> candidates, Rel body) {
        CteInlining inlining = new CteInlining();
        Map<Integer, Integer> reads = new HashMap<>();
        countReads(body, reads);
        List<Cte> kept = new ArrayList<>();
        for (Candidate candidate : candidates.reversed()) {
            Cte cte = candidate.cte;
            int count = reads.getOrDefault(cte.id(), 0);
            if (count == 0 && !contains(cte.query(), Modification.class)) {
                continue;
            }
            countReads(cte.query(), reads);
            boolean observable =
                    Trees.volatility(cte.query()) == Volatility.VOLATILE || contains(cte.query(), Rel.Lock.class);
            boolean fits = inlining.inlined.size() < Binding.MAX_DEPTH / 8;
            if (count == 1 && fits && !candidate.materialized && !cte.recursive() && !observable) {
                inlining.inlined.put(cte.id(), cte);
            } else {
                kept.addFirst(cte);
            }
        }
        return inlining.replace(kept.isEmpty() ? body : new Rel.With(List.copyOf(kept), body));
    }

    private Rel replace(Rel rel) {
        Cte cte = rel instanceof Rel.CteScan scan ? inlined.get(scan.cte()) : null;
        if (cte == null) {
            return inlined.isEmpty() ? rel : rel.map(this::replace, this::replace);
        }
        List<Assignment> renamed = IntStream.range(0, cte.columns().size())
                .mapToObj(index ->
                        new Assignment(rel.outputs().get(index), cte.columns().get(index)))
                .toList();
        return new Rel.Project(replace(cte.query()), renamed);
    }

    private Scalar replace(Scalar scalar) {
        Scalar mapped = scalar.map(this::replace);
        return mapped instanceof Subquery subquery ? subquery.withQuery(replace(subquery.query())) : mapped;
    }

    private static void countReads(Rel root, Map<Integer, Integer> reads) {
        Consumer<Rel> count = rel -> {
            if (rel instanceof Rel.CteScan scan) {
                reads.merge(scan.cte(), 1, Integer::sum);
            }
        };
        Trees.walk(root, count, scalar -> {});
    }

    private static boolean contains(Rel root, Class<? extends Rel> kind) {
        return Trees.nodes(root).stream().anyMatch(kind::isInstance);
    }
}
