package dev.neki.planner.schema;

import dev.neki.planner.catalog.TypeNames;

/** An object that has an OID and a name in a schema. */
abstract class SchemaMember extends DraftObject {
    final DatabaseDraft database;
    final int oid;
    NamespaceDraft schema;
    String name;

    SchemaMember(DatabaseDraft database, NamespaceDraft schema, String name) {
        this.database = database;
        this.oid = database.nextOid();
        this.schema = schema;
        this.name = name;
        schema.members.add(this);
        database.objects.put(oid, this);
    }

    /** Makes the object, as it is now, known to the binder. */
    abstract void publish();

    /** Renames the object, or moves it to another schema. */
    void move(NamespaceDraft newSchema, String newName) {
        schema.members.remove(this);
        newSchema.members.add(this);
        schema = newSchema;
        name = newName;
        publish();
    }

    @Override
    void remove() {
        schema.members.remove(this);
        database.objects.remove(oid);
        database.editor.remove(oid);
    }

    final String sqlName() {
        return TypeNames.qualified(schema.name(), name);
    }
}
