package dev.neki.planner.schema;

import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.plan.BindException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A schema. */
final class NamespaceDraft extends DraftObject {
    final Set<SchemaMember> members = new LinkedHashSet<>();

    /** Its relations and indexes, which share one set of names. */
    final Map<String, DraftObject> relations = new HashMap<>();

    private final DatabaseDraft database;
    private final int oid;
    private String name;

    NamespaceDraft(DatabaseDraft database, int oid, String name) {
        this.database = database;
        this.oid = oid;
        this.name = name;
        publish();
    }

    String name() {
        return name;
    }

    void rename(String newName) {
        remove();
        name = newName;
        publish();
        List.copyOf(members).forEach(SchemaMember::publish);
    }

    /** Enters the name of a relation or an index, which must be free. */
    void claim(String relation, DraftObject object) {
        if (relations.putIfAbsent(relation, object) != null) {
            throw new BindException("42P07", "relation \"" + relation + "\" already exists");
        }
    }

    @Override
    String describe() {
        return "schema " + name;
    }

    @Override
    List<? extends DraftObject> contents() {
        return List.copyOf(members);
    }

    @Override
    void remove() {
        database.schemas.remove(name);
        database.editor.removeSchema(name);
        database.schemasChanged();
    }

    private void publish() {
        if (database.schemas.putIfAbsent(name, this) != null) {
            throw new BindException("42P06", "schema \"" + name + "\" already exists");
        }
        database.editor.put(new PgSchema(oid, name, List.of()));
        database.schemasChanged();
    }
}
