package dev.neki.planner.schema;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.sql.SqlWriter;
import dev.neki.planner.typing.Expressions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The objects that the statements so far have made, and the names and expressions that they give a meaning. */
final class SchemaDraft {
    static final String OWNER = "postgres";
    private static final String DEFAULT_SCHEMA = "public";

    private final Catalog base = Catalog.builtIn();
    private final List<PgSchema> schemas = new ArrayList<>(base.userObjects().schemas());
    private final List<PgType> types = new ArrayList<>();
    private final List<PgFunction> functions = new ArrayList<>();
    private final Map<Integer, RelationDraft> relations = new LinkedHashMap<>();
    private final Map<Integer, Relation> finished = new LinkedHashMap<>();
    private @Nullable Catalog catalog;
    private int lastOid = 16_383;

    int nextOid() {
        return ++lastOid;
    }

    Catalog catalog() {
        if (catalog == null) {
            catalog = base.withUserObjects(
                    base.database(),
                    new CatalogObjects(
                            base.userObjects().roles(),
                            schemas,
                            types,
                            List.of(),
                            List.of(),
                            List.of(),
                            functions,
                            List.copyOf(finished.values()),
                            List.of()));
        }
        return catalog;
    }

    void addSchema(String name) {
        if (catalog().schema(name).isEmpty()) {
            schemas.add(new PgSchema(nextOid(), name, List.of()));
            catalog = null;
        }
    }

    /** Returns the schema in which an object of this name is created. */
    String schemaOf(QualifiedName name) {
        String schema = Objects.requireNonNullElse(name.schema(), DEFAULT_SCHEMA);
        return catalog()
                .schema(schema)
                .orElseThrow(() -> new BindException("3F000", "schema \"" + schema + "\" does not exist"))
                .name();
    }

    /** Gives a type that is about to be added its OIDs. */
    DraftTypes newType(QualifiedName name) {
        return new DraftTypes(nextOid(), nextOid(), schemaOf(name), name.name());
    }

    /** Adds a type, and the array type whose OID it names. */
    void add(PgType type) {
        if (catalog().type(type.schema(), type.name()).isPresent()) {
            throw new BindException("42710", "type \"" + type.name() + "\" already exists");
        }
        types.add(type);
        types.add(DraftTypes.arrayOf(type));
        catalog = null;
    }

    void add(PgFunction function) {
        functions.removeIf(old -> old.schema().equals(function.schema())
                && old.name().equals(function.name())
                && old.argumentTypes().equals(function.argumentTypes()));
        functions.add(function);
        catalog = null;
    }

    /** Adds a relation without columns, and the type of its rows. */
    RelationDraft create(String schema, String name, Relation.Kind kind) {
        if (catalog().relation(schema, name).isPresent()) {
            throw new BindException("42P07", "relation \"" + name + "\" already exists");
        }
        RelationDraft relation =
                new RelationDraft(nextOid(), schema, name, kind, kind == Relation.Kind.SEQUENCE ? 0 : nextOid());
        if (relation.rowType != 0) {
            add(new DraftTypes(relation.rowType, nextOid(), schema, name).composite(relation.oid));
        }
        relations.put(relation.oid, relation);
        save(relation);
        return relation;
    }

    /** Makes a relation's changes part of the catalog. */
    void save(RelationDraft relation) {
        finished.put(relation.oid, relation.toRelation());
        catalog = null;
    }

    Optional<RelationDraft> find(QualifiedName name) {
        return catalog().relation(schemaOf(name), name.name()).map(found -> relations.get(found.oid()));
    }

    RelationDraft relation(QualifiedName name) {
        return find(name)
                .orElseThrow(() ->
                        new BindException(BindException.UNDEFINED_TABLE, "relation \"" + name + "\" does not exist"));
    }

    BoundStatement bind(Statement query) {
        return new Binder(catalog(), catalog().searchPath(List.of(DEFAULT_SCHEMA), OWNER), OWNER)
                .bind(query, List.of());
    }

    SqlType type(TypeName name, @Nullable QualifiedName collation) {
        TypeName plain = new TypeName(name.name(), name.modifiers(), name.arrayBounds(), false, false);
        return value(
                        "CAST(NULL AS " + plain.toSql() + ")"
                                + (collation == null ? "" : " COLLATE " + collation.toSql()),
                        "")
                .type();
    }

    /** Returns an expression as the catalog stores it, with the schemas of its names. It may use a table's columns. */
    String stored(Expression expression, @Nullable RelationDraft table) {
        return new SqlWriter(catalog())
                .display(value(expression.toSql(), table == null ? "" : " FROM " + table.sqlName()));
    }

    /** Returns a default as the catalog stores it, converted to the type of its column. */
    String storedDefault(Expression expression, SqlType type) {
        Scalar value = value(expression.toSql(), "");
        return expression instanceof Literal
                ? expression.toSql()
                : new SqlWriter(catalog()).display(new Expressions(catalog()).assign(value, type));
    }

    Scalar value(String expression, String from) {
        BoundStatement query = bind(Parser.parse("SELECT " + expression + from).getFirst());
        Column output = query.outputs().getFirst();
        return query.root() instanceof Rel.Project project
                ? project.assignments().stream()
                        .filter(each -> each.column().equals(output))
                        .findFirst()
                        .orElseThrow()
                        .value()
                : output;
    }
}
