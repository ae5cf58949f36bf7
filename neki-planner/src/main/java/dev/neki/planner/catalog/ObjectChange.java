package dev.neki.planner.catalog;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An object that two catalogs of one database do not share. A load takes over the instances of the objects that have not changed,
 * in the order of their OIDs, so finding the others takes only a comparison of references. Those were read again, and may still be
 * equal.
 *
 * @param before null if the object is new
 * @param after null if it has been dropped
 */
public record ObjectChange<T>(@Nullable T before, @Nullable T after) {
    public static List<ObjectChange<Relation>> ofRelations(Catalog before, Catalog after) {
        return ofRelations(before.userObjects(), after.userObjects());
    }

    public static List<ObjectChange<Relation>> ofRelations(CatalogObjects before, CatalogObjects after) {
        return between(before.relations(), after.relations(), Relation::oid);
    }

    public static List<ObjectChange<PgType>> ofTypes(Catalog before, Catalog after) {
        return between(before.userObjects().types(), after.userObjects().types(), PgType::oid);
    }

    public static List<ObjectChange<PgFunction>> ofFunctions(Catalog before, Catalog after) {
        return between(before.userObjects().functions(), after.userObjects().functions(), PgFunction::oid);
    }

    /** Returns the object as it was and as it is, where it exists. */
    public Stream<T> versions() {
        return Stream.concat(Stream.ofNullable(before), Stream.ofNullable(after));
    }

    /** Whether any part of the object differs. */
    public boolean differs() {
        return (before instanceof Relation old && after instanceof Relation now)
                ? !old.hasDefinitionOf(now)
                : !Objects.equals(before, after);
    }

    @SuppressWarnings("ReferenceEquality")
    static <T> List<ObjectChange<T>> between(List<T> before, List<T> after, ToIntFunction<T> oid) {
        if (before == after) {
            return List.of();
        }
        List<ObjectChange<T>> changes = new ArrayList<>();
        int left = 0;
        int right = 0;
        while (left < before.size() && right < after.size()) {
            T old = before.get(left);
            T now = after.get(right);
            int order = old == now ? 0 : Integer.compareUnsigned(oid.applyAsInt(old), oid.applyAsInt(now));
            if (old != now) {
                changes.add(new ObjectChange<>(order <= 0 ? old : null, order >= 0 ? now : null));
            }
            left += order <= 0 ? 1 : 0;
            right += order >= 0 ? 1 : 0;
        }
        before.subList(left, before.size()).forEach(old -> changes.add(new ObjectChange<>(old, null)));
        after.subList(right, after.size()).forEach(now -> changes.add(new ObjectChange<>(null, now)));
        return changes;
    }
}
