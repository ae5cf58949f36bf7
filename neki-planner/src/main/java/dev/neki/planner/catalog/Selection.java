package dev.neki.planner.catalog;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The users' objects that pass a test. A catalog tests only the objects that it does not share with the one that it was made from.
 * So keep a selection in a constant, and let its test look at nothing but the object.
 */
public final class Selection<T> {
    /** The functions that are not the router's own, of which there are several for each key across shards. */
    public static final Selection<PgFunction> USERS_FUNCTIONS =
            ofFunctions(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA));

    private final Function<CatalogObjects, List<T>> kind;
    private final ToIntFunction<T> oid;
    private final Predicate<T> test;

    private record Result<T>(List<T> all, List<T> passed) {}

    private Selection(Function<CatalogObjects, List<T>> kind, ToIntFunction<T> oid, Predicate<T> test) {
        this.kind = kind;
        this.oid = oid;
        this.test = test;
    }

    public static Selection<Relation> ofRelations(Predicate<Relation> test) {
        return new Selection<>(CatalogObjects::relations, Relation::oid, test);
    }

    public static Selection<PgFunction> ofFunctions(Predicate<PgFunction> test) {
        return new Selection<>(CatalogObjects::functions, PgFunction::oid, test);
    }

    public static Selection<PgType> ofTypes(Predicate<PgType> test) {
        return new Selection<>(CatalogObjects::types, PgType::oid, test);
    }

    /** Returns them in the catalog's order. */
    public List<T> in(Catalog catalog) {
        return catalog.<Result<T>>carriedOver(this, earlier -> update(earlier, kind.apply(catalog.userObjects())))
                .passed();
    }

    private Result<T> update(@Nullable Result<T> earlier, List<T> all) {
        if (earlier == null) {
            return new Result<>(all, all.stream().filter(test).toList());
        }
        List<ObjectChange<T>> changes = ObjectChange.between(earlier.all(), all, oid).stream()
                .filter(change -> change.versions().anyMatch(test))
                .toList();
        if (changes.isEmpty()) {
            return new Result<>(all, earlier.passed());
        }
        Set<Integer> changed = changes.stream()
                .flatMap(ObjectChange::versions)
                .map(oid::applyAsInt)
                .collect(Collectors.toSet());
        List<T> passed = new ArrayList<>(earlier.passed());
        passed.removeIf(object -> changed.contains(oid.applyAsInt(object)));
        changes.stream()
                .flatMap(change -> Stream.ofNullable(change.after()))
                .filter(test)
                .forEach(passed::add);
        passed.sort(Comparator.comparingLong(object -> Integer.toUnsignedLong(oid.applyAsInt(object))));
        return new Result<>(all, List.copyOf(passed));
    }
}
