package dev.neki.planner.schema;

import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A type, with its array type. */
final class TypeDraft extends SchemaMember {
    private static final int VARYING = -1;

    final int array;
    final List<String> labels = new ArrayList<>();
    final List<String> indexMethods = new ArrayList<>();

    /** A domain's conditions, by the names of their constraints. */
    final Map<String, StoredSql> checks = new LinkedHashMap<>();

    /** The names of those that are NOT VALID. */
    final Set<String> unvalidated = new HashSet<>();

    /** A shell type is a pseudo-type until it is defined. */
    PgType.Kind kind = PgType.Kind.PSEUDO;

    char category = 'P';
    boolean preferred;
    int length = VARYING;
    int collation;
    int relation;
    int subtype;
    int range;
    int multirange;
    SqlType base = SqlType.UNINFERRED;

    /** The name of a domain's NOT NULL constraint. */
    @Nullable
    String notNull;

    @Nullable
    StoredSql defaultValue;

    TypeDraft(DatabaseDraft database, NamespaceDraft schema, String name) {
        super(database, schema, name);
        array = database.nextOid();
        database.objects.put(array, this);
    }

    void define(PgType.Kind newKind, char newCategory) {
        kind = newKind;
        category = newCategory;
        publish();
    }

    @Override
    void publish() {
        Catalog catalog = database.editor.view();
        Optional<PgType> rival = catalog.type(schema.name(), name).filter(other -> other.oid() != oid);
        if (rival.isPresent() && !rival.get().isArray()) {
            throw new BindException(BindException.DUPLICATE_OBJECT, "type \"" + name + "\" already exists");
        }
        database.editor.put(new PgType(
                oid,
                schema.name(),
                name,
                kind,
                category,
                preferred,
                length,
                ',',
                0,
                array,
                base.oid(),
                base.modifier(),
                notNull != null,
                defaultValue == null ? null : defaultValue.sql(),
                checks.values().stream().map(StoredSql::sql).toList(),
                collation,
                relation,
                subtype,
                range,
                multirange,
                labels,
                !base.isInferred() || catalog.type(base.oid()).binary(),
                indexMethods,
                !Collections.disjoint(unvalidated, checks.keySet())));
        publishArray();
        // As in Postgres, an array type gives way to a type that wants its name.
        if (rival.isPresent() && database.objects.get(rival.get().oid()) instanceof TypeDraft element) {
            element.publishArray();
        }
    }

    private void publishArray() {
        database.editor.remove(array);
        String arrayName = "_" + name;
        while (database.editor.view().type(schema.name(), arrayName).isPresent()) {
            arrayName = "_" + arrayName;
        }
        database.editor.put(new PgType(
                array,
                schema.name(),
                arrayName,
                PgType.Kind.BASE,
                'A',
                false,
                VARYING,
                ',',
                oid,
                0,
                0,
                -1,
                false,
                null,
                List.of(),
                collation,
                0,
                0,
                0,
                0,
                List.of(),
                true,
                List.of(),
                false));
    }

    @Override
    void remove() {
        super.remove();
        database.objects.remove(array);
        database.editor.remove(array);
    }

    @Override
    String describe() {
        return "type " + name;
    }
}
