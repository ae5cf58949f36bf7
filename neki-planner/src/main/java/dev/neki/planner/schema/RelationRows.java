package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Bool.FALSE;
import static dev.neki.planner.schema.Value.Null.NULL;
import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.typing.FormatType;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The {@link SystemTables} about relations and their columns. A row has the columns of every table that shows it. */
record RelationRows(DatabaseDraft database) {
    private static final Set<String> SYSTEM_COLUMNS = Set.of("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid");

    /** Takes the values of {@code relkind} that are wanted. */
    Stream<TableRow> relations(Predicate<String> kinds) {
        return all(kinds).map(this::row);
    }

    Stream<TableRow> columns(Predicate<String> kinds) {
        return all(kinds).flatMap(relation -> {
            TableRow table = row(relation);
            if (database.objects.get(relation.oid()) instanceof RelationDraft draft) {
                return draft.omitted
                        ? Stream.of(TableRow.possible(table.columns()))
                        : draft.columns.stream()
                                .map(column -> row(
                                        table,
                                        column.toAttribute(column.value() == null ? null : ""),
                                        column.notNull != null));
            }
            return relation.columns().stream().map(column -> row(table, column, column.notNull()));
        });
    }

    /** {@code pg_attribute} also has system columns, dropped ones, and those of indexes. */
    Stream<TableRow> attributes() {
        Value hidden = Value.textThat(name -> SYSTEM_COLUMNS.contains(name) || name.contains(".pg.dropped."));
        return Stream.concat(
                columns(kind -> true),
                Stream.concat(
                        Stream.of(TableRow.possible(column -> column.equals("attname") ? hidden : UNKNOWN)),
                        database.all(RelationDraft.class)
                                .flatMap(table -> table.all(IndexDraft.class))
                                .map(index -> TableRow.possible(
                                        column -> column.equals("attrelid") ? Value.of(index.oid) : UNKNOWN))));
    }

    private Stream<Relation> all(Predicate<String> kinds) {
        Catalog catalog = database.catalog();
        return Stream.of(
                        catalog.builtInObjects().relations().stream(),
                        catalog.userObjects().relations().stream(),
                        database.all(RelationDraft.class)
                                .filter(draft -> draft.omitted)
                                .map(RelationDraft::outline))
                .flatMap(relations -> relations)
                .filter(relation -> kinds.test(relkind(relation)));
    }

    private TableRow row(Relation relation) {
        return TableRow.of(column -> switch (column) {
            case "oid", "attrelid" -> Value.of(relation.oid());
            case "relname", "tablename", "viewname", "matviewname", "sequencename", "sequence_name", "table_name" ->
                Value.of(relation.name());
            case "relnamespace" -> SystemTables.schemaOid(database, relation.schema());
            case "schemaname", "table_schema", "sequence_schema" ->
                relation.schema().equals(PgSchema.TEMPORARY) ? SystemTables.SYSTEM_NAME : Value.of(relation.schema());
            case "table_catalog" -> Value.Unknown.DATABASE;
            case "relkind" -> Value.of(relkind(relation));
            case "relrowsecurity", "rowsecurity" ->
                Value.of(database.objects.get(relation.oid()) instanceof RelationDraft draft && draft.rowSecurity);
            case "relispartition" ->
                Value.of(database.objects.get(relation.oid()) instanceof RelationDraft draft && draft.partition);
            case "table_type" ->
                Value.of(
                        switch (relkind(relation)) {
                            case "v" -> "VIEW";
                            case "f" -> "FOREIGN";
                            default -> relation.schema().equals(PgSchema.TEMPORARY) ? "LOCAL TEMPORARY" : "BASE TABLE";
                        });
            default -> UNKNOWN;
        });
    }

    private TableRow row(TableRow table, Attribute attribute, boolean notNull) {
        return TableRow.of(column -> switch (column) {
            case "attname", "column_name" -> Value.of(attribute.name());
            case "attnum", "ordinal_position" -> Value.of(attribute.number());
            case "atttypid" -> Value.of(attribute.type());
            case "attisdropped" -> FALSE;
            case "udt_name" -> Value.of(shownType(attribute).name());
            case "data_type" -> Value.of(dataType(shownType(attribute)));
            case "is_nullable" ->
                Value.of(notNull || database.catalog().type(attribute.type()).notNull() ? "NO" : "YES");
            case "character_maximum_length" ->
                (attribute.type() == Oid.VARCHAR || attribute.type() == Oid.BPCHAR) && attribute.typmod() >= 0
                        ? Value.of(attribute.typmod() - Integer.BYTES)
                        : attribute.type() == Oid.TEXT || attribute.type() == Oid.VARCHAR ? NULL : UNKNOWN;
            case "attnotnull" -> Value.of(notNull);
            case "column_default" -> attribute.defaultSql() == null ? NULL : UNKNOWN;
            default -> table.get(column);
        });
    }

    /** {@code information_schema} looks through one domain. */
    private PgType shownType(Attribute column) {
        Catalog catalog = database.catalog();
        PgType type = catalog.type(column.type());
        return type.kind() == PgType.Kind.DOMAIN ? catalog.type(type.base()) : type;
    }

    private String dataType(PgType type) {
        if (type.isArray()) {
            return "ARRAY";
        }
        return type.schema().equals(PgSchema.CATALOG)
                ? new FormatType(database.catalog(), List.of(PgSchema.CATALOG)).of(type.oid())
                : "USER-DEFINED";
    }

    private static String relkind(Relation relation) {
        return switch (relation.kind()) {
            case TABLE -> "r";
            case PARTITIONED_TABLE -> "p";
            case VIEW -> "v";
            case MATERIALIZED_VIEW -> "m";
            case FOREIGN_TABLE, CONNECTOR_TABLE -> "f";
            case SEQUENCE -> "S";
            case COMPOSITE_TYPE -> "c";
        };
    }
}
