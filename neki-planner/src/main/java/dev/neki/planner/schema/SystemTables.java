package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The rows that Postgres's catalogs and {@code information_schema} have after the statements so far. Only the columns that
 * migrations ask about are known. The rows of any other table are not.
 *
 * @param mayBeExtensions tells the names that a type or a function of an unknown extension may have
 */
record SystemTables(DatabaseDraft database, Predicate<String> mayBeExtensions) {
    /** Stands for the rows that Postgres has of its own, where those are not listed. */
    static final Value SYSTEM_NAME = Value.textThat(name -> name.startsWith("pg_"));

    static final Value SYSTEM_SCHEMA =
            Value.textThat(name -> name.startsWith("pg_") || name.equals("information_schema"));
    static final Value SYSTEM_OID =
            new Value.Unknown("0", other -> !(other instanceof Value.Int(long oid)) || Catalog.isBuiltInOid((int) oid));

    /** Such an OID as a {@code regclass}, or as its text. */
    static final Value SYSTEM_RELATION = new Value.Unknown(
            "unknown",
            other -> !(other instanceof Value.Text ? SYSTEM_NAME : SYSTEM_OID)
                    .equalTo(other)
                    .fails());

    Stream<TableRow> rows(Relation table) {
        RelationRows relations = new RelationRows(database);
        TablePartRows parts = new TablePartRows(database);
        if (!table.isSystem()) {
            return Stream.of(TableRow.UNKNOWN);
        }
        return switch (table.name()) {
            case "pg_namespace", "schemata" -> schemas();
            case "pg_type" -> types();
            case "pg_enum" -> objects(CatalogObjects::types).flatMap(SystemTables::labels);
            case "pg_proc", "routines" -> functions();
            case "pg_extension" -> extensions();
            case "pg_class" -> Stream.concat(relations.relations(kind -> true), parts.indexes());
            case "pg_tables" -> relations.relations(Set.of("r", "p")::contains);
            case "pg_views", "views" -> relations.relations("v"::equals);
            case "pg_matviews" -> relations.relations("m"::equals);
            case "pg_sequences" -> relations.relations("S"::equals);
            case "sequences" -> relations.relations("S"::equals).filter(row -> !isIdentity(row.get("oid")));
            case "tables" -> relations.relations(Set.of("r", "p", "v", "f")::contains);
            case "pg_attribute" -> relations.attributes();
            case "columns" -> relations.columns(Set.of("r", "p", "v", "f")::contains);
            case "pg_indexes", "pg_index" -> parts.indexes();
            case "pg_constraint" -> Stream.concat(parts.constraints(), domainConstraints());
            case "table_constraints" ->
                parts.constraints().filter(row -> !row.get("contype").equals(Value.of("x")));
            case "key_column_usage" -> parts.keyColumns();
            case "constraint_column_usage" -> parts.usedColumns();
            case "triggers" -> parts.triggerEvents();
            case "pg_trigger" -> parts.triggers();
            case "pg_policy", "pg_policies" -> parts.policies();
            default -> Stream.of(TableRow.UNKNOWN);
        };
    }

    static Value schemaOid(DatabaseDraft database, String schema) {
        return database.editor
                .view()
                .schema(schema)
                .map(found -> Value.of(found.oid()))
                .orElse(SYSTEM_OID);
    }

    private boolean isIdentity(Value sequence) {
        return sequence instanceof Value.Int(long oid)
                && database.objects.get((int) oid) instanceof RelationDraft draft
                && draft.owner != null
                && draft.owner.identity != Attribute.Identity.NONE;
    }

    private <T> Stream<T> objects(Function<CatalogObjects, List<T>> kind) {
        Catalog catalog = database.catalog();
        return Stream.concat(kind.apply(catalog.builtInObjects()).stream(), kind.apply(catalog.userObjects()).stream());
    }

    private Stream<TableRow> schemas() {
        return Stream.concat(
                database.catalog().userObjects().schemas().stream()
                        .filter(schema -> !schema.name().equals(PgSchema.TEMPORARY))
                        .map(schema -> TableRow.of(column -> switch (column) {
                            case "oid" -> Value.of(schema.oid());
                            case "nspname", "schema_name" -> Value.of(schema.name());
                            default -> UNKNOWN;
                        })),
                Stream.of(TableRow.possible(column -> switch (column) {
                    case "nspname", "schema_name" -> SYSTEM_NAME;
                    default -> UNKNOWN;
                })));
    }

    private Stream<TableRow> types() {
        return Stream.concat(
                objects(CatalogObjects::types)
                        .map(type -> TableRow.of(column -> switch (column) {
                            case "oid" -> Value.of(type.oid());
                            case "typname" -> Value.of(type.name());
                            case "typnamespace" -> schemaOid(database, type.schema());
                            case "typcategory" -> Value.of(String.valueOf(type.category()));
                            case "typtype" ->
                                Value.of(
                                        switch (type.kind()) {
                                            case BASE -> "b";
                                            case COMPOSITE -> "c";
                                            case DOMAIN -> "d";
                                            case ENUM -> "e";
                                            case PSEUDO -> "p";
                                            case RANGE -> "r";
                                            case MULTIRANGE -> "m";
                                        });
                            default -> UNKNOWN;
                        })),
                ofUnknownExtension("typname"));
    }

    private static Stream<TableRow> labels(PgType type) {
        return IntStream.range(0, type.labels().size())
                .mapToObj(index -> TableRow.of(column -> switch (column) {
                    case "enumtypid" -> Value.of(type.oid());
                    case "enumlabel" -> Value.of(type.labels().get(index));
                    default -> UNKNOWN;
                }));
    }

    private Stream<TableRow> functions() {
        return Stream.concat(
                objects(CatalogObjects::functions)
                        .map(function -> TableRow.of(column -> switch (column) {
                            case "oid" -> Value.of(function.oid());
                            case "routine_schema" -> Value.of(function.schema());
                            case "proname", "routine_name" -> Value.of(function.name());
                            case "pronamespace" -> schemaOid(database, function.schema());
                            case "pronargs" -> Value.of(function.argumentTypes().size());
                            default -> UNKNOWN;
                        })),
                ofUnknownExtension("proname", "routine_name"));
    }

    private Stream<TableRow> ofUnknownExtension(String... nameColumns) {
        Value name = Value.textThat(mayBeExtensions);
        return Stream.of(TableRow.possible(column -> List.of(nameColumns).contains(column) ? name : UNKNOWN))
                .filter(row -> database.hasUnknownExtension());
    }

    private Stream<TableRow> extensions() {
        return Stream.concat(Stream.of(ExtensionDraft.PREINSTALLED), database.extensions.keySet().stream())
                .map(name -> TableRow.of(column -> column.equals("extname") ? Value.of(name) : UNKNOWN));
    }

    private Stream<TableRow> domainConstraints() {
        return database.all(TypeDraft.class)
                .flatMap(domain -> Stream.concat(domain.checks.keySet().stream(), Stream.ofNullable(domain.notNull))
                        .map(name -> TableRow.of(column -> switch (column) {
                            case "conname" -> Value.of(name);
                            case "contype" -> Value.of(domain.checks.containsKey(name) ? "c" : "n");
                            case "conrelid", "confrelid" -> Value.of(0);
                            case "contypid" -> Value.of(domain.oid);
                            case "connamespace" -> schemaOid(database, domain.schema.name());
                            default -> UNKNOWN;
                        })));
    }
}
