package dev.neki.planner.schema;

import static java.util.Collections.emptySet;

import dev.neki.planner.plan.BindException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Anything that can be dropped, with what {@code pg_depend} would say about it. */
abstract class DraftObject {
    /** What is dropped with this only under CASCADE. */
    private Set<DraftObject> dependents = emptySet();

    /** What is always dropped with this. */
    private Set<DraftObject> parts = emptySet();

    private List<DraftObject> needs = List.of();
    private final List<DraftObject> wholes = new ArrayList<>(1);

    /** Names the object for a message: {@code table orders}. */
    abstract String describe();

    /** Takes the object out of the catalog, and out of whatever lists it. */
    abstract void remove();

    /** Replaces what this depends on. */
    final void dependOn(Collection<? extends DraftObject> objects) {
        for (DraftObject old : needs) {
            old.dependents.remove(this);
        }
        needs = List.copyOf(objects);
        for (DraftObject needed : needs) {
            needed.dependents = with(needed.dependents, this);
        }
    }

    final void join(DraftObject whole) {
        if (!whole.parts.contains(this)) {
            whole.parts = with(whole.parts, this);
            wholes.add(whole);
        }
    }

    /** Most objects are columns with neither parts nor dependents, so a set is made for its first member. */
    private static Set<DraftObject> with(Set<DraftObject> objects, DraftObject added) {
        Set<DraftObject> grown = objects.isEmpty() ? new LinkedHashSet<>() : objects;
        grown.add(added);
        return grown;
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
