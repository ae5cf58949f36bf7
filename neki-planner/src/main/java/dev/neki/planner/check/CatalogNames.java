package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.UNDEFINED_OBJECT;

import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Looks up the objects that a statement names outside its queries, and throws {@link BindException} for those that do not exist. */
public record CatalogNames(Catalog catalog, List<String> searchPath) {
    /** The system's indexes and TOAST tables, which a catalog does not list. */
    private static final Pattern UNLISTED = Pattern.compile("pg_(?:toast_.*|.*_index)");

    /** Returns the table, view, sequence or composite type of a name. */
    public Relation relation(QualifiedName name) {
        return findRelation(name)
                .orElseThrow(() ->
                        new BindException(BindException.UNDEFINED_TABLE, "relation \"" + name + "\" does not exist"));
    }

    Optional<Relation> findRelation(QualifiedName name) {
        return catalog.relation(schemasFor(name), name.name());
    }

    List<String> schemasFor(QualifiedName name) {
        return name.schema() == null ? searchPath : List.of(name.schema());
    }

    void requireType(QualifiedName name) {
        Optional.ofNullable(name.schema()).ifPresent(this::requireSchema);
        rejectIf(
                catalog.type(schemasFor(name), name.name()).isEmpty(),
                UNDEFINED_OBJECT,
                "type \"%s\" does not exist",
                name);
    }

    /** Throws unless a name means a relation, or may mean an index. */
    public void requireRelationOrIndex(QualifiedName name) {
        if (findRelation(name).isEmpty()
                && !UNLISTED.matcher(name.name()).matches()
                && catalog.userObjects().relations().stream()
                        .flatMap(relation -> relation.indexes().stream())
                        .noneMatch(index -> index.name().equals(name.name()))) {
            relation(name);
        }
    }

    /** Returns a column of a relation. */
    public static Attribute column(Relation table, String name) {
        return table.column(name)
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_COLUMN,
                        "column \"" + name + "\" of relation \"" + table.name() + "\" does not exist"));
    }

    List<PgFunction> functions(QualifiedName name) {
        return catalog.functions(name.name()).stream()
                .filter(function -> schemasFor(name).contains(function.schema()))
                .toList();
    }

    void requireFunction(QualifiedName name) {
        if (functions(name).isEmpty()) {
            throw new BindException(BindException.UNDEFINED_FUNCTION, "function \"" + name + "\" does not exist");
        }
    }

    /** A catalog does not list the schemas of TOAST and temporary tables. */
    boolean hasSchema(String name) {
        return catalog.schema(name).isPresent() || name.startsWith("pg_");
    }

    void requireSchema(String name) {
        if (!hasSchema(name)) {
            throw new BindException(BindException.UNDEFINED_SCHEMA, "schema \"" + name + "\" does not exist");
        }
    }
}
