package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps a common table with side effects from running if Postgres would never read it.
 *
 * <pre>
 * WITH n AS (SELECT nextval('s'))                 WITH n AS (SELECT nextval('s') LIMIT CASE WHEN EXISTS (
 * SELECT coalesce(v, (TABLE n)) FROM t     =&gt;         SELECT FROM t WHERE v IS NULL) THEN NULL ELSE 0 END) ...
 * </pre>
 *
 * Not for one that writes, which Postgres always runs. Like {@link GateEffects} it refuses a guard that it cannot test beforehand.
 */
public record GateCommonTables(Workspace workspace) {
    /** Gates the common tables of a query and of its subqueries. */
    Rel apply(Rel rel) {
        Rel mapped = rel.remap(this::apply, scalar -> Conditions.mapSubqueries(scalar, this::apply));
        return mapped instanceof Rel.With with && Trees.isClosed(with) ? gate(with) : mapped;
    }

    /** Gates those of one WITH clause. */
    public Rel.With gate(Rel.With with) {
        List<Cte> ctes = new ArrayList<>(with.ctes());
        for (Cte cte : with.ctes().reversed()) {
            if (CommonTableDemand.writes(cte) || !GateEffects.mayBeIn(workspace, cte.query(), List.of())) {
                continue;
            }
            // Its condition may read the other tables that come before its first reader.
            int position = ctes.indexOf(cte);
            List<Cte> others = new ArrayList<>(ctes);
            others.remove(position);
            while (position < others.size()
                    && !CommonTableDemand.scans(others.get(position).query(), cte)) {
                position++;
            }
            Scalar read = new CommonTableDemand(workspace, others, position, with.body()).of(cte);
            if (read == null && GateEffects.areIn(workspace, cte.query())) {
                throw GateEffects.refusal();
            }
            if (read != null && !read.equals(Scalar.TRUE)) {
                others.add(position, gated(cte, read));
                ctes = others;
            }
        }
        return ctes.equals(with.ctes()) ? with : new Rel.With(List.copyOf(ctes), with.body());
    }

    /** A recursion gets no further than its first rows. */
    private static Cte gated(Cte cte, Scalar read) {
        if (!cte.recursive()) {
            return cte.withQuery(GateEmptyResults.onlyIf(cte.query(), read));
        }
        Rel step = cte.query().inputs().getLast();
        return cte.withQuery(
                cte.query().mapInputs(branch -> branch.equals(step) ? branch : GateEmptyResults.onlyIf(branch, read)));
    }
}
