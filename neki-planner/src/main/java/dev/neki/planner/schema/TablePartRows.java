package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Bool.FALSE;
import static dev.neki.planner.schema.Value.Bool.TRUE;
import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import java.util.function.Function;
import java.util.stream.Stream;

/** The {@link SystemTables} about indexes, constraints, triggers and policies. A row has the columns of every table that shows it. */
record TablePartRows(DatabaseDraft database) {
    Stream<TableRow> indexes() {
        return withPostgresOwn(tables().flatMap(table -> table.all(IndexDraft.class))
                .map(index -> row(index.table, column -> switch (column) {
                    case "oid" -> Value.of(index.oid);
                    case "relname", "indexname" -> Value.of(index.name);
                    case "relkind" -> Value.of(index.table.isPartitioned() ? "I" : "i");
                    case "relrowsecurity" -> FALSE;
                    default -> UNKNOWN;
                })));
    }

    Stream<TableRow> constraints() {
        return withPostgresOwn(tables().flatMap(table -> Stream.of(
                        table.tableParts.stream()
                                .filter(TablePart::isConstraint)
                                .map(part -> constraint(table, part)),
                        cloned(table, ForeignKeyDraft.class).map(part -> constraint(table, part)),
                        table.columns.stream()
                                .flatMap(column -> Stream.ofNullable(column.notNull))
                                .map(name -> constraint(table, name, "n", "CHECK", 0)))
                .flatMap(Function.identity())));
    }

    /** Postgres names the triggers of foreign keys and deferred keys itself. */
    Stream<TableRow> triggers() {
        Value internal = Value.textThat(name -> name.contains("_ConstraintTrigger_"));
        return Stream.concat(
                tables().flatMap(table -> Stream.concat(
                                table.all(TriggerDraft.class),
                                cloned(table, TriggerDraft.class).filter(TriggerDraft::isForEachRow))
                        .map(trigger -> row(table, column -> switch (column) {
                            case "tgname" -> Value.of(trigger.name);
                            case "tgisinternal" -> FALSE;
                            default -> UNKNOWN;
                        }))),
                Stream.of(TableRow.possible(column -> switch (column) {
                    case "tgname" -> internal;
                    case "tgisinternal" -> TRUE;
                    default -> UNKNOWN;
                })));
    }

    Stream<TableRow> policies() {
        return tables().flatMap(table -> table.all(PolicyDraft.class))
                .map(policy -> row(policy.table, column -> switch (column) {
                    case "polname", "policyname" -> Value.of(policy.name);
                    default -> UNKNOWN;
                }));
    }

    private Stream<RelationDraft> tables() {
        return database.all(RelationDraft.class);
    }

    /** Returns the parts that a partition has because the tables above it do. */
    private static <T extends TablePart> Stream<T> cloned(RelationDraft table, Class<T> kind) {
        return table.parents.stream()
                .filter(parent -> table.partition)
                .flatMap(parent -> Stream.concat(parent.all(kind), cloned(parent, kind)))
                .filter(part -> table.find(kind, part.name).isEmpty());
    }

    private TableRow constraint(RelationDraft table, TablePart part) {
        return switch (part) {
            case ForeignKeyDraft key ->
                constraint(table, key.name, "f", "FOREIGN KEY", key.entry().referenced());
            case IndexDraft key when key.primary -> constraint(table, key.name, "p", "PRIMARY KEY", 0);
            case IndexDraft key -> constraint(table, key.name, key.unique ? "u" : "x", "UNIQUE", 0);
            default -> constraint(table, part.name, "c", "CHECK", 0);
        };
    }

    private TableRow constraint(RelationDraft table, String name, String contype, String standardType, int referenced) {
        return row(table, column -> switch (column) {
            case "conname", "constraint_name" -> Value.of(name);
            case "contype" -> Value.of(contype);
            case "constraint_type" -> Value.of(standardType);
            case "confrelid" -> Value.of(referenced);
            case "contypid" -> Value.of(0);
            default -> UNKNOWN;
        });
    }

    private TableRow row(RelationDraft table, Function<String, Value> own) {
        return TableRow.of(column -> switch (column) {
            case "conrelid", "tgrelid", "polrelid" -> Value.of(table.oid);
            case "tablename", "table_name" -> Value.of(table.name);
            case "relnamespace", "connamespace" -> SystemTables.schemaOid(database, table.schema.name());
            case "schemaname", "table_schema", "constraint_schema" -> Value.of(table.schema.name());
            default -> own.apply(column);
        });
    }

    private static Stream<TableRow> withPostgresOwn(Stream<TableRow> rows) {
        return Stream.concat(rows, Stream.of(TableRow.possible(column -> switch (column) {
            case "oid", "conrelid", "relnamespace", "connamespace" -> SystemTables.SYSTEM_OID;
            case "relname", "indexname", "conname", "constraint_name", "tablename", "table_name" ->
                SystemTables.SYSTEM_NAME;
            case "schemaname", "table_schema", "constraint_schema" -> SystemTables.SYSTEM_SCHEMA;
            default -> UNKNOWN;
        })));
    }
}
