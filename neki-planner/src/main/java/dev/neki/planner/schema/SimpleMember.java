package dev.neki.planner.schema;

import java.util.function.Consumer;

/** An operator or a collation, of which only the name can change. */
final class SimpleMember extends SchemaMember {
    private final String kind;
    private final Consumer<SchemaMember> publisher;

    SimpleMember(
            DatabaseDraft database, NamespaceDraft schema, String name, String kind, Consumer<SchemaMember> publisher) {
        super(database, schema, name);
        this.kind = kind;
        this.publisher = publisher;
        publish();
    }

    @Override
    void publish() {
        publisher.accept(this);
    }

    @Override
    String describe() {
        return kind + " " + name;
    }
}
