package dev.neki.planner.schema;

import dev.neki.parser.ast.Persistence;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogEditor;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.extension.BundledExtensions;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that the statements so far have made, and the search path under which the next one runs. */
final class DatabaseDraft {
    /** The superuser who runs the scripts, and owns all that they do not give away. */
    static final String OWNER = "postgres";

    static final List<String> DEFAULT_PATH = List.of("$user", "public");

    final CatalogEditor editor;
    final SharedDefaults sharedDefaults = new SharedDefaults();
    final Map<String, NamespaceDraft> schemas = new HashMap<>();
    final Map<String, ExtensionDraft> extensions = new LinkedHashMap<>();
    final Map<String, ForeignDraft> wrappers = new HashMap<>();
    final Map<String, ForeignDraft> servers = new HashMap<>();
    final Map<List<Integer>, DraftObject> casts = new HashMap<>();

    /** The drafts by OID. An array type's leads to its element type, and that of an extension's member to the extension. */
    final Map<Integer, DraftObject> objects = new LinkedHashMap<>();

    /** The elements of {@code search_path}. */
    List<String> path = DEFAULT_PATH;

    final DeclaredNames declared = new DeclaredNames();

    /** The last OID in use when {@link DraftChecks} began to apply, or 0 while they do not. */
    int oidBeforeChecks;

    boolean hasOmittedView;

    private final Set<RelationDraft> unpublished = new LinkedHashSet<>();
    /** The schemas that each {@link #path} stands for, until a schema is created, renamed or dropped. */
    private final Map<List<String>, List<String>> searched = new HashMap<>();

    private int lastOid = BundledExtensions.LAST_OID;

    DatabaseDraft() {
        editor = new CatalogEditor(Catalog.builtIn());
        Catalog.builtIn().userObjects().schemas().forEach(schema -> addSchema(schema.oid(), schema.name()));
    }

    void startChecking() {
        oidBeforeChecks = lastOid;
    }

    boolean isChecking() {
        return oidBeforeChecks != 0;
    }

    int nextOid() {
        return ++lastOid;
    }

    NamespaceDraft addSchema(int oid, String name) {
        return new NamespaceDraft(this, oid, name);
    }

    void changed(RelationDraft relation) {
        unpublished.add(relation);
    }

    /** Returns the catalog in which definitions are bound. It holds until the next change. */
    Catalog catalog() {
        for (RelationDraft relation : unpublished) {
            if (objects.containsKey(relation.oid)) {
                relation.publish();
            }
        }
        unpublished.clear();
        return editor.view();
    }

    Binder binder() {
        return new Binder(catalog(), searchPath(), OWNER);
    }

    void schemasChanged() {
        searched.clear();
    }

    private List<String> searchPath() {
        return searched.computeIfAbsent(path, elements -> editor.view().searchPath(elements, OWNER));
    }

    /** Returns an immutable catalog of the objects as they are now. */
    Catalog snapshot(String databaseName) {
        List<Relation> relations = new ArrayList<>();
        List<String> omissions = new ArrayList<>();
        for (ExtensionDraft extension : extensions.values()) {
            if (!extension.isKnown()) {
                omissions.add(extension.describe());
            }
        }
        for (DraftObject object : new LinkedHashSet<>(objects.values())) {
            if (object instanceof RelationDraft relation && relation.omitted) {
                omissions.add(relation.describe());
            } else if (object instanceof RelationDraft relation) {
                relations.add(relation.complete());
            } else if (object instanceof SchemaMember member) {
                // What its SQL names may have been renamed.
                member.publish();
            }
        }
        Catalog current = catalog();
        CatalogObjects rest = current.userObjects();
        rest.relations().stream()
                .filter(relation -> objects.get(relation.oid()) instanceof ExtensionDraft)
                .forEach(relations::add);
        return Catalog.builtIn()
                .withUserObjects(
                        current.database(),
                        new CatalogObjects(
                                rest.roles(),
                                rest.schemas(),
                                rest.types(),
                                rest.collations(),
                                rest.casts(),
                                rest.operators(),
                                rest.functions(),
                                relations,
                                List.of()))
                .withDatabaseName(databaseName)
                .withOmissions(omissions);
    }

    /** Returns the drafts among these OIDs. Postgres's own objects have none. */
    List<DraftObject> drafts(int... oids) {
        List<DraftObject> drafts = new ArrayList<>();
        for (int oid : oids) {
            DraftObject draft = objects.get(oid);
            if (draft != null) {
                drafts.add(draft);
            }
        }
        return drafts;
    }

    /** Whether an error may only mean that a name belongs to an omitted view, or to an extension whose objects are not known. */
    boolean mayLack(BindException error) {
        return error.isUndefinedName() && (hasOmittedView || hasUnknownExtension());
    }

    boolean hasUnknownExtension() {
        return extensions.values().stream().anyMatch(extension -> !extension.isKnown());
    }

    <T extends DraftObject> Stream<T> all(Class<T> kind) {
        return objects.values().stream().filter(kind::isInstance).distinct().map(kind::cast);
    }

    NamespaceDraft schema(String name) {
        NamespaceDraft schema = schemas.get(name);
        if (schema == null && !name.equals(PgSchema.TEMPORARY)) {
            throw new BindException(BindException.UNDEFINED_SCHEMA, "schema \"" + name + "\" does not exist");
        }
        return schema == null ? addSchema(nextOid(), name) : schema;
    }

    /** Returns the schema in which an object of this name is created. */
    NamespaceDraft schemaFor(QualifiedName name) {
        return name.schema() == null ? currentSchema() : schema(name.schema());
    }

    NamespaceDraft schemaFor(QualifiedName name, Persistence persistence) {
        return persistence == Persistence.TEMPORARY ? schema(PgSchema.TEMPORARY) : schemaFor(name);
    }

    NamespaceDraft currentSchema() {
        return path.stream()
                .map(name -> name.equals("$user") ? OWNER : name)
                .filter(name -> schemas.containsKey(name) || name.equals(PgSchema.TEMPORARY))
                .findFirst()
                .map(this::schema)
                .orElseThrow(() ->
                        new BindException(BindException.UNDEFINED_SCHEMA, "no schema has been selected to create in"));
    }

    /** Returns the schemas in which to look for a name. */
    List<String> schemasFor(QualifiedName name) {
        return name.schema() == null ? searchPath() : List.of(name.schema());
    }

    /** Finds a user's relation or index. */
    Optional<DraftObject> findRelationOrIndex(QualifiedName name) {
        for (String schemaName : schemasFor(name)) {
            NamespaceDraft schema = schemas.get(schemaName);
            if (schema != null && schema.relations.containsKey(name.name())) {
                return Optional.of(schema.relations.get(name.name()));
            }
        }
        return Optional.empty();
    }

    Optional<RelationDraft> findRelation(QualifiedName name) {
        return findRelationOrIndex(name).filter(RelationDraft.class::isInstance).map(RelationDraft.class::cast);
    }

    RelationDraft relation(QualifiedName name) {
        return findRelation(name).orElseThrow(() -> missing(BindException.UNDEFINED_TABLE, "relation", name));
    }

    TypeDraft typeDraft(QualifiedName name) {
        return catalog()
                .type(schemasFor(name), name.name())
                .map(type -> objects.get(type.oid()))
                .filter(TypeDraft.class::isInstance)
                .map(TypeDraft.class::cast)
                .orElseThrow(() -> missing(BindException.UNDEFINED_OBJECT, "type", name));
    }

    SqlType type(TypeName name) {
        return type(name, null);
    }

    /** Resolves a type. A name that is not found is taken to be a type of an unknown extension, if there is one. */
    SqlType type(TypeName name, @Nullable QualifiedName collation) {
        if (name.columnType()) {
            List<String> parts = name.name().parts();
            return relation(new QualifiedName(parts.subList(0, parts.size() - 1)))
                    .column(parts.getLast())
                    .type();
        }
        unknownExtensionFor(name.name())
                .filter(extension -> catalog()
                        .type(schemasFor(name.name()), name.name().name())
                        .isEmpty())
                .ifPresent(extension -> extension.assumeType(name.name().name()));
        if (collation != null) {
            new CollationReader(this).assumeLocale(collation);
        }
        // Types are published at once, so a table need not be published anew for each of its columns.
        return new Binder(editor.view(), searchPath(), OWNER).type(name, collation);
    }

    /** Returns an extension whose objects are not known, and in whose schema a name could be found. */
    Optional<ExtensionDraft> unknownExtensionFor(QualifiedName name) {
        for (ExtensionDraft extension : extensions.values()) {
            if (!extension.isKnown() && schemasFor(name).contains(extension.schema.name())) {
                return Optional.of(extension);
            }
        }
        return Optional.empty();
    }

    static BindException missing(String sqlState, String kind, Object name) {
        return new BindException(sqlState, kind + " \"" + name + "\" does not exist");
    }
}
