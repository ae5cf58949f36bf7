package dev.neki.planner.schema;

import dev.neki.planner.plan.BindException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Anything that can be dropped, with what {@code pg_depend} would say about it. */
abstract class DraftObject {
    /** What is dropped with this only under CASCADE. */
    private final Set<DraftObject> dependents = new LinkedHashSet<>();

    /** What is always dropped with this. */
    private final Set<DraftObject> parts = new LinkedHashSet<>();

    private final Set<DraftObject> needs = new LinkedHashSet<>();
    private final Set<DraftObject> wholes = new LinkedHashSet<>();

    /** Names the object for a message: {@code table orders}. */
    abstract String describe();

    /** Takes the object out of the catalog, and out of whatever lists it. */
    abstract void remove();

    /** Replaces what this depends on. */
    final void dependOn(Collection<? extends DraftObject> objects) {
        if (needs.isEmpty() && objects.isEmpty()) {
            return;
        }
        needs.forEach(old -> old.dependents.remove(this));
        needs.clear();
        needs.addAll(objects);
        needs.forEach(needed -> needed.dependents.add(this));
    }

    final void join(DraftObject whole) {
        wholes.add(whole);
        whole.parts.add(this);
    }

    final void leave(DraftObject whole) {
        wholes.remove(whole);
        whole.parts.remove(this);
    }

    /** Returns what lies in a schema, and so depends on it. */
    List<? extends DraftObject> contents() {
        return List.of();
    }

    final List<DraftObject> dependents() {
        return Stream.concat(dependents.stream(), contents().stream()).toList();
    }

    /** Drops objects and their parts. Whatever else depends on those is dropped too, or without CASCADE is an error. */
    static void drop(Collection<? extends DraftObject> objects, boolean cascade) {
        Set<DraftObject> doomed = new LinkedHashSet<>(objects);
        Deque<DraftObject> pending = new ArrayDeque<>(doomed);
        while (!pending.isEmpty()) {
            DraftObject next = pending.pop();
            Stream.concat(next.parts.stream(), cascade ? next.dependents().stream() : Stream.empty())
                    .filter(doomed::add)
                    .forEach(pending::add);
        }
        for (DraftObject object : doomed) {
            for (DraftObject dependent : object.dependents()) {
                if (!doomed.contains(dependent)) {
                    throw new BindException(
                            "2BP01",
                            "cannot drop " + object.describe() + " because " + dependent.describe() + " depends on it");
                }
            }
        }
        for (DraftObject object : List.copyOf(doomed).reversed()) {
            object.dependOn(List.of());
            List.copyOf(object.wholes).forEach(object::leave);
            object.remove();
        }
    }
}
