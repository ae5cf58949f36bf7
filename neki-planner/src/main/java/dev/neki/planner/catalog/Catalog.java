package dev.neki.planner.catalog;

import dev.neki.parser.ast.Quoting;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An immutable snapshot of one database's schema, safe to share between threads.
 *
 * <p>A lookup by name may find nothing. One by OID takes an OID that came from this snapshot, and throws {@link
 * IllegalArgumentException} for any other. A search path is passed as its schemas' names in order, with {@code pg_temp}
 * and {@code pg_catalog} in their places: see {@link #searchPath}.
 */
public final class Catalog {
    private static final int FIRST_UNFIXED_OID = 12_000;
    private static final int FIRST_USER_OID = 16_384;
    private static final Selection<Relation> TEMPORARY_RELATIONS = Selection.ofRelations(Relation::isTemporary);

    private final Database database;
    private final ObjectIndex builtIn;
    private final ObjectIndex user;
    private final Map<QualifiedName, TableStatistics> statistics;

    private final List<String> omissions;
    private final @Nullable DdlHistory history;
    private final Map<Class<?>, Object> derived = new ConcurrentHashMap<>();

    private Catalog(
            Database database,
            ObjectIndex builtIn,
            ObjectIndex user,
            Map<QualifiedName, TableStatistics> statistics,
            List<String> omissions,
            @Nullable DdlHistory history) {
        this.omissions = omissions;
        this.history = history;
        this.database = database;
        this.builtIn = builtIn;
        this.user = user;
        this.statistics = statistics;
    }

    /** Returns a catalog of Postgres's own objects alone. */
    public static Catalog of(Database database, CatalogObjects builtIns) {
        return new Catalog(
                database, new ObjectIndex(builtIns), new ObjectIndex(CatalogObjects.NONE), Map.of(), List.of(), null);
    }

    /** Returns the catalog of a new Postgres 18 database named {@code postgres}, from a bundled copy. */
    public static Catalog builtIn() {
        return BundledCatalog.CATALOG;
    }

    /**
     * Returns the catalog of a new database named {@code postgres} after a script has run in it, which needs no server.
     * The script may be a plain dump. This throws the parser's or the binder's exception for a statement that is wrong, or
     * that it cannot follow. {@code dev.neki.planner.schema.CatalogBuilder} reads several scripts.
     */
    public static Catalog fromDdl(String ddl) {
        return ServiceLoader.load(DdlReader.class, Catalog.class.getClassLoader())
                .findFirst()
                .orElseThrow()
                .read(ddl);
    }

    /** Returns a catalog that shares this one's built-ins and statistics, with these objects in place of the users'. */
    public Catalog withUserObjects(Database newDatabase, CatalogObjects objects) {
        return new Catalog(newDatabase, builtIn, new ObjectIndex(objects), statistics, omissions, null);
    }

    /**
     * Does the same, in a time that depends on how many of the objects an earlier snapshot does not have as the same instances. Both
     * must list their types, functions and relations in the order of their OIDs.
     */
    public Catalog withUserObjects(Database newDatabase, CatalogObjects objects, Catalog earlier) {
        return new Catalog(newDatabase, builtIn, new ObjectIndex(objects, earlier.user), statistics, omissions, null);
    }

    /** Returns the same catalog for a database of another name, which is the one that a topology goes by. */
    public Catalog withDatabaseName(String name) {
        Database renamed = new Database(
                name, database.serverVersion(), database.encoding(), database.collation(), database.hasPublications());
        return new Catalog(renamed, builtIn, user, statistics, omissions, history);
    }

    /** Returns a catalog with these statistics in place of the present ones. */
    public Catalog withStatistics(Map<QualifiedName, TableStatistics> newStatistics) {
        return new Catalog(database, builtIn, user, Map.copyOf(newStatistics), omissions, history);
    }

    /** Returns a catalog with these {@link #omissions}. */
    public Catalog withOmissions(List<String> omitted) {
        return new Catalog(database, builtIn, user, statistics, List.copyOf(omitted), history);
    }

    /** Returns a catalog that knows the DDL which it was read from. */
    public Catalog withHistory(DdlHistory ddl) {
        return new Catalog(database, builtIn, user, statistics, omissions, ddl);
    }

    /** Returns the DDL that it was read from; nothing if it comes from a server. */
    public Optional<DdlHistory> history() {
        return Optional.ofNullable(history);
    }

    /**
     * Returns what the database has and this snapshot lacks, each as a phrase such as {@code extension postgis}. Only a catalog
     * that was read from DDL can lack anything.
     */
    public List<String> omissions() {
        return omissions;
    }

    Catalog over(ObjectIndex objects) {
        return new Catalog(database, builtIn, objects, statistics, omissions, null);
    }

    boolean hasUserType(String name) {
        return user.typeNames.containsKey(name);
    }

    /** Whether an OID belongs to an object that ships with Postgres. */
    public static boolean isBuiltInOid(int oid) {
        return Integer.compareUnsigned(oid, FIRST_USER_OID) < 0;
    }

    /** Whether an OID is the same in every installation of one version, whatever locales it has. */
    public static boolean isFixedOid(int oid) {
        return Integer.compareUnsigned(oid, FIRST_UNFIXED_OID) < 0;
    }

    /** Returns this snapshot's one instance of a cache, which is thus dropped together with the snapshot. */
    public <T> T derived(Class<T> cache, Supplier<T> create) {
        Object known = derived.get(cache);
        if (known != null) {
            return cache.cast(known);
        }
        // Making one cache may ask for another, which computeIfAbsent does not allow.
        T made = create.get();
        return cache.cast(derived.merge(cache, made, (first, second) -> first));
    }

    /**
     * Returns a value that follows from the users' objects alone, and is computed once for them.
     *
     * @param update gets the latest value that any snapshot had from which this one was made, or null. A value must not refer to a
     *     snapshot, since that would keep all earlier ones in memory
     */
    public <T> T carriedOver(Object key, Function<@Nullable T, T> update) {
        return user.carriedOver(key, update);
    }

    public Database database() {
        return database;
    }

    /** Returns the objects that ship with Postgres. */
    public CatalogObjects builtInObjects() {
        return builtIn.objects();
    }

    /** Returns all roles and schemas, and the objects that users and extensions have made. */
    public CatalogObjects userObjects() {
        return user.objects();
    }

    public Optional<PgRole> role(String name) {
        return Optional.ofNullable(user.roles.get(name));
    }

    public boolean isSuperuser(String role) {
        return role(role).filter(PgRole::superuser).isPresent();
    }

    /** Whether a role is another, inherits its privileges at any remove, or is a superuser. */
    public boolean hasPrivilegesOf(String role, String other) {
        if (isSuperuser(role)) {
            return true;
        }
        Set<String> reached = new HashSet<>(List.of(role));
        Deque<String> pending = new ArrayDeque<>(reached);
        while (!pending.isEmpty()) {
            role(pending.pop())
                    .ifPresent(member ->
                            member.inherits().stream().filter(reached::add).forEach(pending::add));
        }
        return reached.contains(other);
    }

    /**
     * Whether the owners of a table's partitions and children all have its own owner's rights. Otherwise their index and
     * statistics expressions would gain rights from a scan of the table that is planned as its owner.
     */
    public boolean childrenHaveOwnersRights(Relation table) {
        return withDescendants(table).stream().allMatch(part -> hasPrivilegesOf(part.owner(), table.owner()));
    }

    /** Whether a role holds a privilege, such as {@code SELECT}, on a whole relation: as its owner, by a grant, or
     * through {@code pg_read_all_data} or {@code pg_write_all_data}. */
    public boolean hasPrivilege(String role, Relation relation, String privilege) {
        return isOwnedOrGranted(role, relation, privilege)
                || (privilege.equals("SELECT")
                        ? hasPrivilegesOf(role, "pg_read_all_data")
                        : Set.of("INSERT", "UPDATE", "DELETE").contains(privilege)
                                && !relation.isSystem()
                                && hasPrivilegesOf(role, "pg_write_all_data"));
    }

    private boolean isOwnedOrGranted(String role, Relation relation, String privilege) {
        if (relation.grants().stream().allMatch(Relation.Grant::isOnColumn) || isSuperuser(role)) {
            return hasPrivilegesOf(role, relation.owner());
        }
        return isGranted(role, relation, privilege);
    }

    /** Whether a role holds a privilege on a column, or on all of its relation. */
    public boolean hasPrivilege(String role, Relation relation, String privilege, String column) {
        return hasPrivilege(role, relation, privilege) || isGranted(role, relation, privilege + " (" + column + ")");
    }

    /** Whether a role holds a privilege on a relation, or on any of its columns. */
    public boolean hasPrivilegeOnSomeColumn(String role, Relation relation, String privilege) {
        return hasPrivilege(role, relation, privilege)
                || relation.columns().stream()
                        .anyMatch(column -> hasPrivilege(role, relation, privilege, column.name()));
    }

    private boolean isGranted(String role, Relation relation, String privilege) {
        return relation.grants().stream()
                .anyMatch(grant -> grant.privilege().equals(privilege)
                        && (grant.grantee() == null || hasPrivilegesOf(role, grant.grantee())));
    }

    /** Returns the sequence of an identity column. A partition's is that of the table at its root. */
    public Relation identitySequence(Relation table, Attribute column) {
        return relation(
                column.sequence() != 0
                        ? column.sequence()
                        : root(table).column(column.name()).orElseThrow().sequence());
    }

    /** Whether a type is a domain with a CHECK or NOT NULL, its own or that of a domain beneath it. */
    public boolean hasConstraints(int oid) {
        PgType type = type(oid);
        return type.kind() == PgType.Kind.DOMAIN
                && (type.notNull() || !type.checks().isEmpty() || hasConstraints(type.base()));
    }

    /** Returns the expression that fills a column: its identity's next value, its own default, or its domain's. */
    public Optional<String> defaultSql(Relation table, Attribute column) {
        if (column.isIdentity()) {
            Relation sequence = identitySequence(table, column);
            return Optional.of("pg_catalog.nextval("
                    + Quoting.string(TypeNames.qualified(sequence.schema(), sequence.name())) + ")");
        }
        return Optional.ofNullable(column.defaultSql())
                .or(() -> Optional.ofNullable(type(column.type()).defaultSql()));
    }

    /** Whether a role may call a function. */
    public boolean mayExecute(String role, PgFunction function) {
        return function.executors().isEmpty()
                || function.executors().stream().anyMatch(executor -> hasPrivilegesOf(role, executor));
    }

    /** Whether a table's row security policies apply to a role. */
    public boolean isBoundByPolicies(String role, Relation table) {
        return table.rowSecurity()
                && role(role)
                        .filter(known -> known.superuser() || known.bypassesRowSecurity())
                        .isEmpty()
                && (table.forceRowSecurity() || !hasPrivilegesOf(role, table.owner()));
    }

    public Optional<PgSchema> schema(String name) {
        return Optional.ofNullable(user.schemas.get(name));
    }

    /**
     * Returns the schemas that Postgres searches under a {@code search_path} of these elements: those that exist and that
     * the role may use, after {@code pg_temp} and {@code pg_catalog} unless the path places them itself.
     */
    public List<String> searchPath(List<String> elements, String role) {
        Set<String> path = new LinkedHashSet<>();
        Stream.of(PgSchema.TEMPORARY, PgSchema.CATALOG)
                .filter(name -> !elements.contains(name))
                .forEach(path::add);
        elements.forEach(name -> path.add(name.equals("$user") ? role : name));
        return path.stream()
                .filter(name -> name.equals(PgSchema.CATALOG)
                        ? user.schemas.containsKey(name)
                        : schema(name).filter(schema -> mayUse(role, schema)).isPresent())
                .toList();
    }

    /** Whether a role has USAGE on a schema. */
    public boolean mayUse(String role, PgSchema schema) {
        return schema.users().isEmpty() || schema.users().stream().anyMatch(holder -> hasPrivilegesOf(role, holder));
    }

    /** Whether every {@code search_path} stands for the same schemas for two roles. */
    public boolean searchAlike(String one, String other) {
        return one.equals(other)
                || (schema(one).isEmpty()
                        && schema(other).isEmpty()
                        && user.objects().schemas().stream()
                                .allMatch(schema -> mayUse(one, schema) == mayUse(other, schema)));
    }

    /** Returns the type with an OID of this snapshot. */
    public PgType type(int oid) {
        return required(oid, builtIn.types, user.types, "type");
    }

    /** Looks up a type by an OID from outside, such as a client's parameter type. */
    public Optional<PgType> findType(int oid) {
        return find(oid, builtIn.types, user.types);
    }

    public Optional<PgType> type(String schema, String name) {
        return find(new QualifiedName(schema, name), builtIn.typesByName, user.typesByName);
    }

    /** Returns the first type of this name on a search path. */
    public Optional<PgType> type(List<String> path, String name) {
        return first(path, schema -> type(schema, name));
    }

    /** Returns the type beneath any domains. */
    public PgType baseType(int oid) {
        PgType type = type(oid);
        while (type.kind() == PgType.Kind.DOMAIN) {
            type = type(type.base());
        }
        return type;
    }

    /** Returns the types of which a value of this type is made. */
    public IntStream partsOf(int oid) {
        PgType type = type(oid);
        IntStream fields = findRelation(type.relation()).stream()
                .flatMap(row -> row.columns().stream())
                .mapToInt(Attribute::type);
        return IntStream.concat(IntStream.of(type.base(), type.element(), type.subtype(), type.range()), fields)
                .filter(part -> part != 0);
    }

    /** Returns the modifier of a column's values: its own, or else that of the nearest domain that has one, or -1. */
    public int baseTypmod(Attribute column) {
        int typmod = column.typmod();
        for (PgType type = type(column.type());
                typmod < 0 && type.kind() == PgType.Kind.DOMAIN;
                type = type(type.base())) {
            typmod = type.baseTypmod();
        }
        return typmod;
    }

    /** Returns a collation; {@link PgCollation#DEFAULT} has the database's provider and locale. */
    public PgCollation collation(int oid) {
        return oid == PgCollation.DEFAULT
                ? database.collation()
                : required(oid, builtIn.collations, user.collations, "collation");
    }

    public Optional<PgCollation> collation(String schema, String name) {
        if (schema.equals(PgSchema.CATALOG) && name.equals("default")) {
            return Optional.of(database.collation());
        }
        return find(new QualifiedName(schema, name), builtIn.collationsByName, user.collationsByName);
    }

    /** Returns the first collation of this name on a search path. */
    public Optional<PgCollation> collation(List<String> path, String name) {
        return first(path, schema -> collation(schema, name));
    }

    /** Returns the row of {@code pg_cast} for two type OIDs. Casts through text have none. */
    public Optional<PgCast> cast(int source, int target) {
        return find(new ObjectIndex.CastKey(source, target), builtIn.casts, user.casts);
    }

    public PgOperator operator(int oid) {
        return required(oid, builtIn.operators, user.operators, "operator");
    }

    /** Returns the operators of this name in all schemas. */
    public List<PgOperator> operators(String name) {
        return both(name, builtIn.operatorsByName, user.operatorsByName);
    }

    public PgFunction function(int oid) {
        return required(oid, builtIn.functions, user.functions, "function");
    }

    /** Looks up a function by an OID from outside, which may be that of another session's temporary one. */
    public Optional<PgFunction> findFunction(int oid) {
        return find(oid, builtIn.functions, user.functions);
    }

    /** Returns the functions, aggregates and procedures of this name in all schemas. */
    public List<PgFunction> functions(String name) {
        return both(name, builtIn.functionsByName, user.functionsByName);
    }

    public Relation relation(int oid) {
        return required(oid, builtIn.relations, user.relations, "relation");
    }

    /** Looks up a relation by an OID from outside, such as a {@code regclass} value. */
    public Optional<Relation> findRelation(int oid) {
        return find(oid, builtIn.relations, user.relations);
    }

    public Optional<Relation> relation(String schema, String name) {
        return find(new QualifiedName(schema, name), builtIn.relationsByName, user.relationsByName);
    }

    /** Returns the first relation of this name on a search path. */
    public Optional<Relation> relation(List<String> path, String name) {
        return first(path, schema -> relation(schema, name));
    }

    /** Whether the session that this snapshot belongs to has temporary tables, views or sequences. */
    public boolean hasTemporaryRelations() {
        return !TEMPORARY_RELATIONS.in(this).isEmpty();
    }

    /** Returns a table's direct partitions, or the tables that inherit directly from it. */
    public List<Relation> children(Relation parent) {
        return List.copyOf(user.children.getOrDefault(parent.oid(), List.of()));
    }

    /** Returns a table and all that a scan of it reads: its partitions or inheritance children, at any depth. */
    public List<Relation> withDescendants(Relation parent) {
        return Stream.concat(
                        Stream.of(parent), children(parent).stream().flatMap(child -> withDescendants(child).stream()))
                .distinct()
                .toList();
    }

    /** Returns the table at the top of a table's parents, which is the table itself if it has none. */
    public Relation root(Relation table) {
        return table.parents().isEmpty() ? table : root(relation(table.parents().getFirst()));
    }

    /** Returns the foreign keys that refer to a table. */
    public List<ForeignKey> foreignKeysTo(Relation referenced) {
        return List.copyOf(user.referrers.getOrDefault(referenced.oid(), List.of()));
    }

    /** Returns what {@link #withStatistics} has given for a table, over all shards. */
    public Optional<TableStatistics> statistics(Relation relation) {
        return Optional.ofNullable(statistics.get(QualifiedName.of(relation)));
    }

    private static <T> Optional<T> first(List<String> path, Function<String, Optional<T>> lookup) {
        for (String schema : path) {
            Optional<T> found = lookup.apply(schema);
            if (found.isPresent()) {
                return found;
            }
        }
        return Optional.empty();
    }

    private static <K, V> Optional<V> find(K key, Map<K, V> first, Map<K, V> second) {
        V value = first.get(key);
        return Optional.ofNullable(value != null ? value : second.get(key));
    }

    private static <V> V required(Integer oid, Map<Integer, V> first, Map<Integer, V> second, String what) {
        V value = first.get(oid);
        value = value != null ? value : second.get(oid);
        if (value == null) {
            throw new IllegalArgumentException(
                    "the catalog has no " + what + " with OID " + Integer.toUnsignedString(oid));
        }
        return value;
    }

    private static <V> List<V> both(String name, Map<String, List<V>> first, Map<String, List<V>> second) {
        List<V> own = first.getOrDefault(name, List.of());
        List<V> added = second.get(name);
        return added == null ? own : Stream.concat(own.stream(), added.stream()).toList();
    }
}
