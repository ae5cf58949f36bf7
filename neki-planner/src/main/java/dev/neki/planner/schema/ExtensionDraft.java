package dev.neki.planner.schema;

import dev.neki.parser.ast.ExtensionStatement;
import dev.neki.parser.ast.OptionValue;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.extension.BundledExtensions;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An extension. The objects of those that ship with Postgres are known; of any other, only what the script itself names. */
final class ExtensionDraft extends SchemaMember {
    static final String PREINSTALLED = "plpgsql";
    private static final int TRIGGER = 2279;

    /** The foreign-data wrapper of each bundled extension that has one. */
    private static final Map<String, String> WRAPPERS =
            Map.of("postgres_fdw", "postgres_fdw", "file_fdw", "file_fdw", "dblink", "dblink_fdw");

    private final @Nullable CatalogObjects members;

    private ExtensionDraft(
            DatabaseDraft database, NamespaceDraft schema, String name, @Nullable CatalogObjects members) {
        super(database, schema, name);
        this.members = members;
        database.extensions.put(name, this);
        oids().forEach(member -> database.objects.put(member, this));
        publish();
    }

    static void create(DatabaseDraft database, ExtensionStatement.CreateExtension statement) {
        if (database.extensions.containsKey(statement.name())
                || statement.name().equals(PREINSTALLED)) {
            if (!statement.ifNotExists()) {
                throw new BindException(
                        BindException.DUPLICATE_OBJECT, "extension \"" + statement.name() + "\" already exists");
            }
            return;
        }
        NamespaceDraft schema = statement.options().stream()
                .filter(option -> option.name().equals("schema"))
                .map(option -> option.value() instanceof OptionValue.Text text ? text.text() : "")
                .findFirst()
                .map(database::schema)
                .orElseGet(database::currentSchema);
        install(database, schema, statement.name());
    }

    private static ExtensionDraft install(DatabaseDraft database, NamespaceDraft schema, String name) {
        BundledExtensions.Extension bundled =
                BundledExtensions.find(name, schema.name()).orElse(null);
        List<ExtensionDraft> required = Stream.ofNullable(bundled)
                .flatMap(known -> known.requires().stream())
                .map(other -> Optional.ofNullable(database.extensions.get(other))
                        .orElseGet(() -> install(database, schema, other)))
                .toList();
        ExtensionDraft extension =
                new ExtensionDraft(database, schema, name, bundled == null ? null : bundled.objects());
        extension.dependOn(required);
        Optional.ofNullable(WRAPPERS.get(name))
                .ifPresent(wrapper -> ForeignDraft.wrapper(database, wrapper).join(extension));
        return extension;
    }

    boolean isKnown() {
        return members != null;
    }

    /** Adds a type of which only the name is known. It has no operators, and no casts but those through text. */
    void assumeType(String typeName) {
        TypeDraft type = new TypeDraft(database, schema, typeName);
        type.join(this);
        type.define(PgType.Kind.BASE, 'U');
    }

    /** Adds a function that a trigger calls, and returns its OID. */
    int assumeTriggerFunction(String functionName) {
        FunctionDraft function = new FunctionDraft(database, schema, functionName);
        function.language = "c";
        function.result = TRIGGER;
        function.join(this);
        function.publish();
        return function.oid;
    }

    @Override
    void publish() {
        if (members == null) {
            return;
        }
        CatalogObjects placed =
                BundledExtensions.find(name, schema.name()).orElseThrow().objects();
        placed.types().forEach(database.editor::put);
        placed.functions().forEach(database.editor::put);
        placed.operators().forEach(database.editor::put);
        placed.casts().forEach(database.editor::put);
        placed.relations().forEach(database.editor::put);
    }

    @Override
    void remove() {
        super.remove();
        database.extensions.remove(name);
        oids().forEach(member -> {
            database.objects.remove(member);
            database.editor.remove(member);
        });
        if (members != null) {
            members.casts().forEach(cast -> database.editor.removeCast(cast.source(), cast.target()));
        }
    }

    @Override
    String describe() {
        return "extension " + name;
    }

    private Stream<Integer> oids() {
        return members == null
                ? Stream.empty()
                : Stream.of(
                                members.types().stream().map(PgType::oid),
                                members.functions().stream().map(PgFunction::oid),
                                members.operators().stream().map(PgOperator::oid),
                                members.relations().stream().map(Relation::oid))
                        .flatMap(Function.identity());
    }
}
