package dev.neki.server.engine.sessioncommand;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.And;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Update;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.portal.LockedRows;
import dev.neki.server.engine.portal.Portals;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or DELETE at a cursor that the router keeps, as a write by the primary key that the cursor's row has now.
 *
 * <pre>
 * DELETE FROM orders WHERE CURRENT OF c    =>    DELETE FROM orders WHERE orders.id = $1
 * </pre>
 */
record PositionedWrite(Portals portals, ExecutionContext context) {
    private static final String INVALID_CURSOR_STATE = "24000";

    /** Starts the write by key, as a statement of its own. */
    StatementRun start(Modification write, String name) {
        if (portals.isFromEarlierTransaction(name)) {
            throw new PostgresException(
                    INVALID_CURSOR_STATE, "cursor \"" + name + "\" is held from a previous transaction");
        }
        Relation table = Names.of(context).relation(write.table().name()).orElseThrow();
        LockedRows rows = requireNonNull(portals.cursor(name)).lockedRows();
        if (rows == null || !rows.covers(table)) {
            throw PostgresException.unsupported(
                    "WHERE CURRENT OF cannot find the row of cursor \"" + name + "\" in \"" + table.name() + "\"",
                    "Declare the cursor FOR UPDATE of that table, which needs a primary key, or name the row by its key.");
        }
        LockedRows.Place place = rows.place(table)
                .orElseThrow(() -> new PostgresException(
                        INVALID_CURSOR_STATE, "cursor \"" + name + "\" is not positioned on a row"));
        List<String> key = table.primaryKey().orElseThrow().columns();
        List<@Nullable String> values = latestKey(key, place, rows.isDeleted());
        if (write instanceof Delete) {
            rows.markDeleted();
        }
        Bindings given = context.bindings();
        List<Bindings.Parameter> parameters = new ArrayList<>(given.parameters());
        values.forEach(value -> parameters.add(Bindings.Parameter.text(0, value)));
        Execution keyed = context.execute(
                byKey(write, key, given.count()),
                new Bindings(parameters, given.resultFormats()),
                context.frame().rewritten());
        keyed.open();
        return keyed;
    }

    /** Follows a row through the transaction's own updates. One that has been deleted has nulls for its key, which match nothing. */
    private List<@Nullable String> latestKey(List<String> key, LockedRows.Place place, boolean deleted) {
        ShardCall call = ShardCall.read(
                place.shard(),
                "SELECT %s FROM %s WHERE ctid OPERATOR(pg_catalog.=) (SELECT pg_catalog.currtid2($1, $2))"
                        .formatted(key.stream().map(Quoting::identifier).collect(joining(", ")), place.partition()),
                Bindings.ofText(place.partition(), place.ctid()));
        List<List<@Nullable String>> found = context.shards()
                .run(call.with(ShardCall.Trait.DRAINED).with(ShardCall.Trait.ANY_EPOCH))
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
        List<String> table = target.alias() == null
                ? target.name().parts()
                : List.of(target.alias().name());
        List<Expression> conditions = new ArrayList<>();
        for (String column : key) {
            ColumnRef stored = ColumnRef.of(
                    Stream.concat(table.stream(), Stream.of(column)).toArray(String[]::new));
            conditions.add(
                    OperatorCall.of(stored, "=", new Parameter(parameters + conditions.size() + 1, Position.NONE)));
        }
        return write instanceof Update update
                ? update.withWhere(And.of(conditions))
                : ((Delete) write).withWhere(And.of(conditions));
    }
}
