package dev.neki.planner.footprint;

import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.keys.GlobalKeys;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Notes what one write of stored code does to the keys that span shards. If a shard runs the code, the router checks those keys and
 * runs their actions only after all of it. That is too late if a handler waits for the violation, if another write may mend it,
 * if a notice may follow it, or if the code goes on after an action.
 *
 * <pre>
 * INSERT INTO child VALUES (1);     -- Postgres fails here,
 * INSERT INTO parent VALUES (1);    -- and a check at the end would find nothing wrong
 * </pre>
 *
 * @param assigns whether an update may assign to the column with this name
 */
record LateKeyChecks(Reach reach, Set<Event> events, Predicate<String> assigns) {
    void note(Relation table) {
        if (!reach.isUsersStoredCode()) {
            return;
        }
        if (table.kind() == Relation.Kind.VIEW) {
            reach.once(
                    List.of("keys beneath", events),
                    table.oid(),
                    () -> new SyntaxReach(reach.inStoredText())
                            .forTablesOf(table, new LateKeyChecks(reach, events, column -> true)::note));
            return;
        }
        GlobalKeys keys = new GlobalKeys(reach.placements());
        for (Relation part : reach.catalog().withDescendants(table)) {
            keys.indexesOf(part).stream()
                    .filter(GlobalIndex::rejectsConflicts)
                    .forEach(index -> constrained(index.id(), index.watchedColumns()));
            part.foreignKeys().stream()
                    .filter(key -> !keys.isLocal(key))
                    .forEach(key -> constrained(key, key.columns()));
            reach.catalog().foreignKeysTo(part).stream()
                    .filter(key -> !keys.isLocal(key))
                    .forEach(this::referenced);
        }
    }

    /** A new value of these columns may violate the key, and taking one away may mend it. */
    private void constrained(Object key, List<String> columns) {
        boolean updates = updates(columns);
        add(key, updates || events.contains(Event.INSERT), updates || events.contains(Event.DELETE));
    }

    private void referenced(ForeignKey key) {
        boolean updates = updates(key.referencedColumns());
        boolean deletes = events.contains(Event.DELETE);
        if ((updates && key.onUpdate().changesRows())
                || (deletes && key.onDelete().changesRows())) {
            reach.found().add(Trait.PROMPT_KEY_CHECKS);
        }
        add(key, updates || deletes, updates || events.contains(Event.INSERT));
    }

    /** An empty name stands for the whole row. */
    private boolean updates(List<String> columns) {
        return events.contains(Event.UPDATE) && columns.stream().anyMatch(assigns.or(String::isEmpty));
    }

    /** An update does both, and may run twice. */
    private void add(Object key, boolean violates, boolean mends) {
        if (violates) {
            reach.found().mayViolate(key);
        }
        if (mends) {
            reach.found().mayMend(key);
        }
        if (violates && reach.caller().handlesErrors()) {
            reach.found().add(Trait.PROMPT_KEY_CHECKS);
        }
    }
}
