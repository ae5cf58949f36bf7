package dev.neki.server.engine.copy;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Option;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import java.util.List;
import java.util.Optional;

/**
 * One COPY FROM whose data the authoritative shard reads into a {@link StagingTable}.
 *
 * <pre>
 *                                           CREATE TEMPORARY TABLE staged (a integer, b date)
 * COPY t (a, b) FROM 'file' WHERE c    =&gt;    COPY staged (a, b) FROM 'file'
 *                                           INSERT INTO t (a, b) SELECT * FROM staged AS t WHERE c
 * </pre>
 *
 * COPY only appends to a table that its transaction has made, so a scan gives the rows in the order of their lines.
 */
final class StagedLoad {
    private static final String FREEZE = "freeze";

    private final ExecutionContext context;
    private final Catalog catalog;
    private final Copy copy;
    private final CopyTarget target;
    private final Relation table;

    StagedLoad(ExecutionContext context, Copy copy, CopyTarget target) {
        this.context = context;
        this.catalog = context.schema().catalog();
        this.copy = copy;
        this.target = target;
        this.table = target.table();
    }

    /** Returns how many rows were stored. */
    long run() {
        // The schema cannot change from here on, so the data is never needed twice.
        target.lock(context, true);
        check();
        List<Attribute> columns = table.columns().stream()
                .filter(column -> target.columns().contains(column) || isFilledBeforeWhere(column))
                .toList();
        return StagingTable.with(context, columns.stream().map(this::definition).toList(), staging -> {
            long read = read(staging);
            return insert(staging, columns, read);
        });
    }

    /** Raises the errors that Postgres has for the client's table, and would not have for the staging table. */
    private void check() {
        if (StagingTable.isOne(table)) {
            throw StagingTable.cannotStage("a default of one of its columns needs the router");
        }
        if (!table.rules(Rule.Event.INSERT).isEmpty()) {
            throw StagingTable.cannotStage("the INSERT from there would apply rules, which COPY does not");
        }
        if (StagingTable.isReadOnly(context) && !table.isTemporary()) {
            throw new PostgresException(
                    SqlState.READ_ONLY_SQL_TRANSACTION, "cannot execute COPY FROM in a read-only transaction");
        }
        if (copy.where() != null && !Trees.findAll(copy.where(), Query.class).isEmpty()) {
            throw new PostgresException(
                    SqlState.FEATURE_NOT_SUPPORTED, "cannot use subquery in COPY FROM WHERE condition");
        }
        InsertedRows.checkTriggers(target, catalog);
        List<Option> freezing = copy.options().stream()
                .filter(option -> option.name().equals(FREEZE))
                .toList();
        if (freezing.isEmpty()) {
            return;
        }
        if (table.triggers().stream().anyMatch(trigger -> trigger.onInsert() && !trigger.forEachRow())) {
            throw StagingTable.cannotStage("it has FREEZE for a table with a statement trigger");
        }
        new Relay(context, target.placement().shards().getFirst())
                .withoutData(new Copy(copy.table(), copy.columns(), null, true, false, null, freezing, null).toSql());
    }

    /** Postgres computes a row's defaults before it tests the row. That shows in the condition, and in a volatile default. */
    private boolean isFilledBeforeWhere(Attribute column) {
        Expression where = copy.where();
        if (where == null || column.isGenerated()) {
            return false;
        }
        boolean mayBeRead = Trees.findAll(where, ColumnRef.class).stream()
                .anyMatch(name ->
                        name.names().contains(column.name()) || name.names().equals(List.of(table.name())));
        boolean filled = mayBeRead
                || catalog.defaultSql(table, column)
                        .map(sql -> Names.of(context).footprints().ofSyntax(Parser.parseExpression(sql)))
                        .filter(code -> code.has(Footprint.Trait.VOLATILE) || code.has(Footprint.Trait.SEQUENCES))
                        .isPresent();
        if (filled && !catalog.hasPrivilege(context.frame().role(), table, "INSERT", column.name())) {
            throw cannotFill(column);
        }
        return filled;
    }

    private String definition(Attribute column) {
        TypeNames types = new TypeNames(catalog);
        boolean needsDefault =
                !target.columns().contains(column) || new CopyOptions(copy.options()).defaultMarker() != null;
        // An identity takes no privilege on its sequence, and a call of nextval does.
        if (needsDefault
                && column.isIdentity()
                && !catalog.hasPrivilege(context.frame().role(), catalog.identitySequence(table, column), "USAGE")) {
            throw cannotFill(column);
        }
        Optional<String> value = needsDefault ? catalog.defaultSql(table, column) : Optional.empty();
        return Quoting.identifier(column.name())
                + " " + types.name(column.type(), column.typmod())
                + (column.collation() == 0 ? "" : " COLLATE " + types.collation(column.collation()))
                + value.map(sql -> " DEFAULT (" + sql + ")").orElse("");
    }

    private static PostgresException cannotFill(Attribute column) {
        return StagingTable.cannotStage("the role may not fill column \"" + column.name() + "\" there");
    }

    private long read(StagingTable staging) {
        Copy reading = copy.withTable(new TableRef(staging.name(), false, null, null))
                .withColumns(target.columns().stream().map(Attribute::name).toList())
                .withOptions(copy.options().stream()
                        .filter(option -> !option.name().equals(FREEZE))
                        .toList())
                .withWhere(null);
        try {
            return CommandTags.count(staging.execute(reading));
        } catch (PostgresException failure) {
            throw staging.asErrorOf(table, failure);
        }
    }

    private long insert(StagingTable staging, List<Attribute> columns, long read) {
        String names = columns.stream()
                .map(column -> Quoting.identifier(column.name()))
                .collect(joining(", "));
        String into = "INSERT INTO " + target.sql() + (names.isEmpty() ? "" : " (" + names + ")")
                + " OVERRIDING SYSTEM VALUE ";
        Expression where = copy.where();
        String rows = "SELECT * FROM " + staging.name().toSql() + " AS " + Quoting.identifier(table.name())
                + (where == null ? "" : " WHERE " + where.toSql());
        if (table.kind() != Relation.Kind.VIEW) {
            return CommandTags.count(staging.execute(into + rows));
        }
        // Unlike INSERT, COPY counts a row for which an INSTEAD OF trigger has returned NULL.
        if (where == null) {
            staging.execute(into + rows);
            return read;
        }
        return CommandTags.count(staging.execute(
                "WITH kept AS MATERIALIZED (" + rows + "), stored AS (" + into + "TABLE kept) SELECT FROM kept"));
    }
}
