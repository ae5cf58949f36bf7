package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Bool.FALSE;
import static dev.neki.planner.schema.Value.Bool.TRUE;
import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.parser.ast.CreateTrigger;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** The {@link SystemTables} about indexes, constraints, triggers and policies. A row has the columns of every table that shows it. */
record TablePartRows(DatabaseDraft database) {
    Stream<TableRow> indexes() {
        return withPostgresOwn(tables().flatMap(table -> table.all(IndexDraft.class))
                .map(index -> row(index.table, column -> switch (column) {
                    case "oid", "indexrelid" -> Value.of(index.oid);
                    case "indisprimary" -> Value.of(index.primary);
                    case "indisunique" -> Value.of(index.unique);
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
                        table.cloned(ForeignKeyDraft.class).map(part -> constraint(table, part)),
                        table.columns.stream()
                                .flatMap(column -> Stream.ofNullable(column.notNull))
                                .map(name -> constraint(table, name, "n", "CHECK", 0)))
                .flatMap(Function.identity())));
    }

    /** Returns the columns of primary, unique and foreign keys. */
    Stream<TableRow> keyColumns() {
        return withPostgresOwn(tables().flatMap(table -> Stream.concat(
                        table.tableParts.stream(), table.cloned(ForeignKeyDraft.class))
                .flatMap(part -> (part instanceof ForeignKeyDraft key ? key.columns : uniqueColumns(part))
                        .stream().map(used -> column(table, part.name, table.column(used.name))))));
    }

    /** Returns the columns of keys and checks, and for a foreign key those that it refers to. */
    Stream<TableRow> usedColumns() {
        return withPostgresOwn(tables().flatMap(table -> Stream.concat(
                Stream.concat(table.tableParts.stream(), table.cloned(ForeignKeyDraft.class))
                        .flatMap(part -> (switch (part) {
                                    case ForeignKeyDraft key -> key.referenced.stream();
                                    case CheckDraft check ->
                                        table.columns.stream().filter(check.condition.needs()::contains);
                                    default -> uniqueColumns(part).stream();
                                })
                                .map(used -> column(table, part.name, used))),
                table.columns.stream()
                        .flatMap(used -> Stream.ofNullable(used.notNull).map(name -> column(table, name, used))))));
    }

    /** {@code information_schema} has a row for each of a trigger's events but TRUNCATE. */
    Stream<TableRow> triggerEvents() {
        return tables().flatMap(table -> Stream.concat(table.all(TriggerDraft.class), table.cloned(TriggerDraft.class))
                .flatMap(trigger -> trigger.events().stream()
                        .filter(event -> event != CreateTrigger.Event.TRUNCATE)
                        .map(event -> row(table, column -> switch (column) {
                            case "trigger_name" -> Value.of(trigger.name);
                            case "event_manipulation" -> Value.of(event.name());
                            default -> UNKNOWN;
                        }))));
    }

    private static List<ColumnDraft> uniqueColumns(TablePart part) {
        return part instanceof IndexDraft key && key.constraint && key.unique ? key.columns() : List.of();
    }

    /** Postgres names the triggers of foreign keys and deferred keys itself. */
    Stream<TableRow> triggers() {
        Value internal = Value.textThat(name -> name.contains("_ConstraintTrigger_"));
        return Stream.concat(
                tables().flatMap(table -> Stream.concat(table.all(TriggerDraft.class), table.cloned(TriggerDraft.class))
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

    private TableRow column(RelationDraft table, String constraint, ColumnDraft used) {
        return row(used.table, column -> switch (column) {
                    case "constraint_name" -> Value.of(constraint);
                    case "column_name" -> Value.of(used.name);
                    default -> UNKNOWN;
                })
                .with("constraint_schema", Value.of(table.schema.name()));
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
            case "table_catalog", "constraint_catalog" -> Value.Unknown.DATABASE;
            case "conrelid", "indrelid", "tgrelid", "polrelid" -> Value.of(table.oid);
            case "tablename", "table_name", "event_object_table" -> Value.of(table.name);
            case "relnamespace", "connamespace" -> SystemTables.schemaOid(database, table.schema.name());
            case "schemaname", "table_schema", "constraint_schema", "trigger_schema", "event_object_schema" ->
                Value.of(table.schema.name());
            default -> own.apply(column);
        });
    }

    private static Stream<TableRow> withPostgresOwn(Stream<TableRow> rows) {
        return Stream.concat(rows, Stream.of(TableRow.possible(column -> switch (column) {
            case "oid", "indexrelid", "indrelid", "conrelid", "relnamespace", "connamespace" -> SystemTables.SYSTEM_OID;
            case "relname", "indexname", "conname", "constraint_name", "tablename", "table_name" ->
                SystemTables.SYSTEM_NAME;
            case "schemaname", "table_schema", "constraint_schema" -> SystemTables.SYSTEM_SCHEMA;
            case "contype", "constraint_type" ->
                Value.textThat(type -> !type.equals("f") && !type.equals("FOREIGN KEY"));
            case "relkind" -> Value.textThat(kind -> kind.equals("i") || kind.equals("t"));
            default -> UNKNOWN;
        })));
    }
}
