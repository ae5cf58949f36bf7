package dev.neki.server.engine.catalog;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.neki.eval.type.ArrayText;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.CatalogRows;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.SegmentedMap;
import dev.neki.planner.catalog.Selection;
import dev.neki.server.engine.catalog.LoadedCatalog.Origin;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Loads catalog snapshots from Postgres 15 to 18. A load asks for the version of each type, function and relation, and
 * then for those that no earlier load has in that version; the caller makes sure that no DDL has committed in between.
 * It works as any role and under any settings, also inside a transaction, whose own DDL and temporary objects it then
 * sees.
 *
 * <p>Postgres takes a share lock on a table to print a view, policy, check or index expression over it, so a load that
 * meets one for the first time waits for another transaction that holds such a table exclusively.
 */
public final class CatalogLoader {
    private static final String SCHEMAS = IsolatedQuery.resource("schemas.sql");
    private static final String CALLS = IsolatedQuery.resource("implicit-calls.sql");
    private static final String OUTLINE = SCHEMAS + IsolatedQuery.resource("outline.sql") + "UNION ALL\n" + CALLS;
    private static final RecurringStatement USERS_CALLS =
            RecurringStatement.of((SCHEMAS + CALLS).replace(":wanted", ">= 16384"));
    private static final String TOUCHED = IsolatedQuery.resource("touched.sql");
    private static final RecurringStatement USERS_OUTLINE =
            RecurringStatement.of(OUTLINE.replace(":wanted", ">= 16384"));
    private static final String OBJECTS = SCHEMAS + IsolatedQuery.resource("objects.sql");
    private static final String CHANGED_OBJECTS = OBJECTS.replace(":wanted", "= ANY ($3::oid[])");

    /** The catalog's own statistics lag far behind a migration, and would make these joins quadratic. */
    private static final List<RecurringStatement> SURVEY = IsolatedQuery.of(
            List.of(USERS_OUTLINE, RecurringStatement.of(SCHEMAS + IsolatedQuery.resource("versions.sql"))),
            Map.of("enable_nestloop", "off"));

    /** Up to so many changed objects are looked up by a plan that is made once and suits a catalog of any size. */
    private static final int FEW = 50;

    /** Reading an object takes about as long as asking for the versions of so many. */
    private static final int VERSIONS_PER_READ = 4;

    private static final Map<String, String> LOOK_UP_FEW =
            Map.of("plan_cache_mode", "force_generic_plan", "enable_seqscan", "off");
    private static final Map<String, String> READ_MANY = Map.of("plan_cache_mode", "force_custom_plan");

    private final List<LoadedCatalog> earlier;
    private final List<String> rows = new ArrayList<>();
    private final SegmentedMap<Integer, Origin> origins;
    private final Map<Integer, LoadedCatalog> unchanged = new HashMap<>();
    private final Map<Integer, String> changed = new HashMap<>();

    private CatalogLoader(List<LoadedCatalog> earlier, SegmentedMap<Integer, Origin> origins) {
        this.origins = origins;
        this.earlier = earlier;
    }

    /**
     * Loads the connection's database.
     *
     * @param base gives the built-ins and the statistics
     * @param earlier loads of the same database, by any connection, that may have some of its objects
     */
    public static LoadedCatalog load(Catalog base, List<LoadedCatalog> earlier, SqlRunner connection) {
        CatalogLoader loader = new CatalogLoader(earlier, new SegmentedMap<>());
        connection.rows(SURVEY).forEach(loader::note);
        if (!loader.changed.isEmpty()) {
            loader.readChanged(connection);
        }
        return loader.assemble(base);
    }

    /**
     * Loads what the connection's transaction has made of a catalog, and reads only the objects that are in the scope. It returns
     * null if {@link #load} must be used, or would be quicker.
     *
     * @param before the catalog that the transaction would see if it had changed nothing
     */
    public static @Nullable LoadedCatalog loadChanges(
            Catalog base, LoadedCatalog before, ChangeScope scope, SqlRunner connection) {
        CatalogLoader loader = new CatalogLoader(List.of(before), new SegmentedMap<>(before.origins()));
        boolean hasCode = !Selection.USERS_FUNCTIONS.in(before.catalog()).isEmpty();
        RecurringStatement touched = RecurringStatement.of(TOUCHED, arrayOf(scope.names()), Boolean.toString(hasCode));
        connection
                .rows(IsolatedQuery.of(List.of(USERS_CALLS, touched), Map.of("plan_cache_mode", "force_generic_plan")))
                .forEach(row -> loader.noteTouched(row, before.catalog()));
        loader.noteFormerOwners(before.catalog());
        if (loader.changed.size() > Math.max(FEW, before.origins().size() / VERSIONS_PER_READ)) {
            return null;
        }
        if (!loader.changed.isEmpty()) {
            loader.readChanged(connection);
        }
        LoadedCatalog load = loader.revise(base, before.catalog());
        return loader.hasRenamedArrayType(load.catalog(), before.catalog()) ? null : load;
    }

    private static String arrayOf(Set<String> names) {
        return names.stream().map(ArrayText::inQuotes).collect(Collectors.joining(",", "{", "}"));
    }

    private void noteTouched(List<@Nullable String> row, Catalog before) {
        String first = requireNonNull(row.getFirst());
        if (row.size() == 1) {
            rows.add(first);
            return;
        }
        int oid = Integer.parseUnsignedInt(first);
        String index = row.getLast();
        if (index == null
                || before.findRelation(oid).stream()
                        .flatMap(table -> table.indexes().stream())
                        .noneMatch(known -> known.oid() == Integer.parseUnsignedInt(index))) {
            changed.put(oid, Origin.UNKNOWN.version());
        }
    }

    /** Postgres does not lock the table that a sequence leaves. */
    private void noteFormerOwners(Catalog before) {
        List<Relation> locked = changed.keySet().stream()
                .flatMap(oid -> before.findRelation(oid).stream())
                .toList();
        Set<Integer> owned = locked.stream()
                .flatMap(table -> table.columns().stream())
                .map(Attribute::sequence)
                .collect(Collectors.toSet());
        if (locked.stream().noneMatch(relation -> relation.sequence() != null && !owned.contains(relation.oid()))) {
            return;
        }
        for (Relation table : before.userObjects().relations()) {
            for (Attribute column : table.columns()) {
                if (column.sequence() != 0 && changed.containsKey(column.sequence())) {
                    changed.put(table.oid(), Origin.UNKNOWN.version());
                }
            }
        }
    }

    /** Postgres renames an array type, without a lock, when a new type wants its name. */
    private boolean hasRenamedArrayType(Catalog after, Catalog before) {
        return changed.keySet().stream()
                .flatMap(oid -> after.findType(oid).stream())
                .flatMap(type -> before.type(type.schema(), type.name()).stream())
                .anyMatch(former -> !changed.containsKey(former.oid()));
    }

    /** Returns the built-ins as the rows that the planner bundles. */
    public static List<String> builtInRows(SqlRunner connection) {
        PrintedDefinitions definitions = new PrintedDefinitions(Map.of());
        List<RecurringStatement> queries = List.of(
                RecurringStatement.of(OUTLINE.replace(":wanted", "< 16384")),
                RecurringStatement.of(
                        OBJECTS.replace(":wanted", "< 16384"), definitions.digests(), definitions.mark()));
        return definitions.complete(connection.rows(IsolatedQuery.of(queries, Map.of())));
    }

    private void note(List<@Nullable String> row) {
        String first = requireNonNull(row.getFirst());
        if (row.size() == 1) {
            rows.add(first);
            return;
        }
        int oid = Integer.parseUnsignedInt(first);
        String version = requireNonNull(row.getLast());
        for (LoadedCatalog load : earlier) {
            if (load.origin(oid).version().equals(version)) {
                unchanged.put(oid, load);
                origins.put(oid, load.origin(oid));
                return;
            }
        }
        changed.put(oid, version);
    }

    private void readChanged(SqlRunner connection) {
        Map<String, String> known = new HashMap<>();
        for (LoadedCatalog load : earlier) {
            changed.keySet().forEach(oid -> known.putAll(load.origin(oid).definitions()));
        }
        String wanted =
                changed.keySet().stream().map(Integer::toUnsignedString).collect(Collectors.joining(",", "{", "}"));
        PrintedDefinitions definitions = new PrintedDefinitions(known);
        RecurringStatement query =
                RecurringStatement.of(CHANGED_OBJECTS, definitions.digests(), definitions.mark(), wanted);
        rows.addAll(definitions.complete(
                connection.rows(IsolatedQuery.of(List.of(query), changed.size() <= FEW ? LOOK_UP_FEW : READ_MANY))));
        changed.forEach((oid, version) -> origins.put(oid, new Origin(version, definitions.of(oid))));
    }

    private LoadedCatalog assemble(Catalog base) {
        CatalogRows decoded = CatalogRows.decode(rows);
        CatalogObjects read = decoded.objects();
        CatalogObjects all = new CatalogObjects(
                read.roles(),
                read.schemas(),
                withUnchanged(read, CatalogObjects::types, PgType::oid),
                read.collations(),
                read.casts(),
                read.operators(),
                withUnchanged(read, CatalogObjects::functions, PgFunction::oid),
                withUnchanged(read, CatalogObjects::relations, Relation::oid),
                read.implicitCalls());
        Catalog former = earlier.isEmpty() ? base : earlier.getFirst().catalog();
        return new LoadedCatalog(base.withUserObjects(decoded.database(), all, former), origins);
    }

    /** No statement that has a scope changes a role, a schema, a collation, a cast or an operator. */
    private LoadedCatalog revise(Catalog base, Catalog before) {
        CatalogObjects read = CatalogRows.decodeObjects(rows);
        CatalogObjects old = before.userObjects();
        CatalogObjects all = new CatalogObjects(
                old.roles(),
                old.schemas(),
                withChanged(old.types(), read.types(), PgType::oid),
                old.collations(),
                old.casts(),
                old.operators(),
                withChanged(old.functions(), read.functions(), PgFunction::oid),
                withChanged(old.relations(), read.relations(), Relation::oid),
                read.implicitCalls());
        return new LoadedCatalog(base.withUserObjects(before.database(), all, before), origins);
    }

    /** Takes objects in the order of their OIDs, and puts those that have been read in the place of those that have changed. */
    private <T> List<T> withChanged(List<T> old, List<T> read, ToIntFunction<T> oid) {
        if (read.isEmpty() && changed.keySet().stream().allMatch(gone -> positionOf(gone, old, oid) < 0)) {
            return old;
        }
        List<T> objects = new ArrayList<>(old);
        for (int gone : changed.keySet()) {
            int position = positionOf(gone, objects, oid);
            if (position >= 0) {
                objects.remove(position);
            }
        }
        read.forEach(object -> objects.add(-1 - positionOf(oid.applyAsInt(object), objects, oid), object));
        return objects;
    }

    private static <T> int positionOf(int wanted, List<T> objects, ToIntFunction<T> oid) {
        return Collections.binarySearch(Lists.transform(objects, oid::applyAsInt), wanted, Integer::compareUnsigned);
    }

    @SuppressWarnings("ReferenceEquality") // Each object is taken from the one load that was chosen for it.
    private <T> List<T> withUnchanged(
            CatalogObjects read, Function<CatalogObjects, List<T>> kind, ToIntFunction<T> oid) {
        List<T> objects = new ArrayList<>(kind.apply(read));
        for (LoadedCatalog load : earlier.stream().distinct().toList()) {
            kind.apply(load.catalog().userObjects()).stream()
                    .filter(object -> unchanged.get(oid.applyAsInt(object)) == load)
                    .forEach(objects::add);
        }
        objects.sort(Comparator.comparingLong(object -> Integer.toUnsignedLong(oid.applyAsInt(object))));
        return objects;
    }
}
