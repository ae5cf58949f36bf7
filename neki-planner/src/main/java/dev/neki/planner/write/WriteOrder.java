package dev.neki.planner.write;

import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The order in which Postgres runs the writes of one statement. It runs a write in WITH when its rows are first read, and those
 * that nothing reads at the end, the last one first.
 */
final class WriteOrder {
    private final Map<Integer, Cte> waiting = new HashMap<>();
    private final List<Modification> writes = new ArrayList<>();

    private final List<Cte> finished = new ArrayList<>();

    private WriteOrder() {}

    static List<Modification> of(Rel root) {
        WriteOrder order = new WriteOrder();
        order.run(root);
        return order.writes;
    }

    /** Returns those of a clause's queries that run, in the order in which their stages do. */
    static List<Cte> commonTables(Rel.With with) {
        WriteOrder order = new WriteOrder();
        order.run(with);
        return order.finished.stream().filter(with.ctes()::contains).toList();
    }

    static boolean writes(Cte cte) {
        return !WriteTrees.find(cte.query(), Modification.class).isEmpty();
    }

    /** Returns the ids of the WITH queries that a part of the statement reads, in the order in which it starts them. */
    static List<Integer> readBy(Rel part) {
        return WriteTrees.find(part, Rel.CteScan.class).stream()
                .map(Rel.CteScan::cte)
                .distinct()
                .toList();
    }

    private void run(Rel part) {
        if (part instanceof Rel.With with
                && !WriteTrees.find(with, Modification.class).isEmpty()) {
            with.ctes().forEach(cte -> waiting.put(cte.id(), cte));
            run(with.body());
            with.ctes().reversed().stream().filter(WriteOrder::writes).forEach(cte -> start(cte.id()));
            return;
        }
        readBy(part).forEach(this::start);
        if (part instanceof Modification write) {
            writes.add(write);
        }
    }

    private void start(int id) {
        Cte cte = waiting.remove(id);
        if (cte != null) {
            run(cte.query());
            finished.add(cte);
        }
    }
}
