package dev.neki.server.engine.statement;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.CurrentOf;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Update;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or DELETE at a cursor that the router keeps, as a write by the primary key that the cursor's row has now.
 *
 * <pre>
 * DELETE FROM orders WHERE CURRENT OF c    =>    DELETE FROM orders WHERE orders.id = $1
 * </pre>
 */
record PositionedWrite(Prepared prepared, Bindings bindings) {
    private static final String INVALID_CURSOR_STATE = "24000";

    /** Returns the name of the cursor at which a statement writes, if it does. */
    static @Nullable String cursorOf(@Nullable Statement statement) {
        Expression where = switch (statement) {
            case Update update -> update.where();
            case Delete delete -> delete.where();
            case null, default -> null;
        };
        return where instanceof CurrentOf current ? current.cursor() : null;
    }

    /** Returns the write by key, or null if the statement names no cursor of the router's. It blocks. */
    static @Nullable PositionedWrite of(Prepared statement, Bindings bindings, Session session) {
        String name = cursorOf(statement.text().syntax());
        Cursor cursor = name == null ? null : session.portals().cursor(name);
        if (name == null || cursor == null || session.portals().isOnShard(name)) {
            return null;
        }
        if (session.portals().isFromEarlierTransaction(name)) {
            throw new PostgresException(
                    INVALID_CURSOR_STATE, "cursor \"" + name + "\" is held from a previous transaction");
        }
        Modification write = (Modification) requireNonNull(statement.text().syntax());
        Relation table = table(write.table(), statement);
        LockedRows rows = cursor.lockedRows();
        if (rows == null || !rows.covers(table)) {
            throw PostgresException.unsupported(
                    "WHERE CURRENT OF cannot find the row of cursor \"" + name + "\" in \"" + table.name() + "\"",
                    "Declare the cursor FOR UPDATE of that table, which needs a primary key, or name the row by its key.");
        }
        LockedRows.Place place = rows.place(table)
                .orElseThrow(() -> new PostgresException(
                        INVALID_CURSOR_STATE, "cursor \"" + name + "\" is not positioned on a row"));
        List<String> key = table.primaryKey().orElseThrow().columns().stream()
                .map(Quoting::identifier)
                .toList();
        List<@Nullable String> values = latestKey(key, place, rows.isDeleted(), session);
        if (write instanceof Delete) {
            rows.markDeleted();
        }
        Prepared keyed =
                Preparer.prepareInner(session, byKey(write, key, bindings.count()), statement.parameterTypes());
        List<Bindings.Parameter> parameters = new ArrayList<>(bindings.parameters());
        values.forEach(value ->
                parameters.add(Bindings.Parameter.text(keyed.parameterTypes().get(parameters.size()), value)));
        return new PositionedWrite(keyed, new Bindings(parameters, bindings.resultFormats()));
    }

    private static Relation table(TableRef target, Prepared statement) {
        Catalog catalog = statement.schema().catalog();
        String schema = target.name().schema();
        List<String> path = schema == null
                ? catalog.searchPath(
                        statement.options().searchPath(), statement.options().role())
                : List.of(schema);
        return catalog.relation(path, target.name().name()).orElseThrow();
    }

    /** Follows a row through the transaction's own updates. One that has been deleted has nulls for its key, which match nothing. */
    private static List<@Nullable String> latestKey(
            List<String> key, LockedRows.Place place, boolean deleted, Session session) {
        ShardCall call = ShardCall.read(
                place.shard(),
                "SELECT %s FROM %s WHERE ctid OPERATOR(pg_catalog.=) (SELECT pg_catalog.currtid2($1, $2))"
                        .formatted(String.join(", ", key), place.partition()),
                Bindings.ofText(place.partition(), place.ctid()));
        List<List<@Nullable String>> found = new StatementShards(session.transaction(), StatementScope.UNPLANNED)
                .run(call.with(ShardCall.Trait.DRAINED))
                .text();
        if (found.isEmpty() && !deleted) {
            throw PostgresException.unsupported(
                    "the cursor's row has been deleted, or moved to another shard or partition, since it was fetched",
                    "Name the row by its key.");
        }
        return found.isEmpty() ? Collections.nCopies(key.size(), null) : found.getFirst();
    }

    private static Statement byKey(Modification write, List<String> key, int parameters) {
        TableRef target = write.table();
        String name = target.alias() == null
                ? target.name().toSql()
                : Quoting.identifier(target.alias().name());
        Expression where = Parser.parseExpression(IntStream.range(0, key.size())
                .mapToObj(part -> name + "." + key.get(part) + " = $" + (parameters + part + 1))
                .collect(Collectors.joining(" AND ")));
        return write instanceof Update update ? update.withWhere(where) : ((Delete) write).withWhere(where);
    }
}
