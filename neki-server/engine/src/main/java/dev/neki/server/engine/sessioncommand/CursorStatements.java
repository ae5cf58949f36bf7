package dev.neki.server.engine.sessioncommand;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.Route;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.snapshot.HeldSnapshot;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.context.ReformattedRun;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.plancache.Executor;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.plancache.Preparer;
import dev.neki.server.engine.plancache.RelayPlan;
import dev.neki.server.engine.portal.Cursor;
import dev.neki.server.engine.portal.LockedRows;
import dev.neki.server.engine.portal.Portal;
import dev.neki.server.engine.portal.Portals;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs DECLARE, FETCH, MOVE and CLOSE. The authoritative shard keeps the cursors that need no other, and those that functions have opened. */
record CursorStatements(
        SessionShards session, Portals portals, Preparer preparer, Executor executor, ExecutionContext context) {

    StatementRun run(CursorStatement statement, String sql) {
        return switch (statement) {
            case CursorStatement.Declare declare -> declare(declare, sql);
            case CursorStatement.Fetch fetch -> {
                Cursor cursor = portals.cursor(fetch.cursor());
                yield cursor == null || portals.isOnShard(fetch.cursor())
                        ? fetchOnShard(fetch.cursor(), cursor, sql)
                        : fetch(cursor, fetch);
            }
            case CursorStatement.Close close -> {
                String name = close.cursor();
                if (name == null) {
                    portals.closeCursors();
                    if (session.transaction().joinedShards().contains(session.authoritative())) {
                        context.shards()
                                .run(ShardCall.script(session.authoritative(), sql)
                                        .with(Trait.NO_SNAPSHOT));
                    }
                    yield StatementRuns.done("CLOSE CURSOR ALL");
                }
                boolean routers = portals.cursor(name) != null && !portals.isOnShard(name);
                portals.close(name);
                yield routers ? StatementRuns.done("CLOSE CURSOR") : onShard(sql, false);
            }
        };
    }

    private StatementRun declare(CursorStatement.Declare declare, String sql) {
        if (!declare.hold() && !context.frame().inTransactionBlock()) {
            throw TransactionBlock.needsBlock("DECLARE CURSOR");
        }
        NamedStatement query =
                preparer.prepareInner(declare.query(), context.bindings().types());
        Bindings bindings = context.bindings()
                .withResultFormats(
                        declare.traits().contains(CursorStatement.Declare.Trait.BINARY)
                                ? List.of(Format.BINARY)
                                : List.of());
        HeldSnapshot snapshot = context.frame().shards().snapshot().held();
        // A cursor outlives this statement, so its query has no caller.
        Portal portal = new Portal(
                executor, query, bindings, Invocation.top(false, false).under(snapshot));
        Cursor.Scrolling scrolling = Cursor.Scrolling.WHILE_CHEAP;
        if (declare.traits().contains(CursorStatement.Declare.Trait.SCROLL)) {
            scrolling = Cursor.Scrolling.ALWAYS;
        } else if (declare.traits().contains(CursorStatement.Declare.Trait.NO_SCROLL)
                || !Trees.findAll(declare, Locking.class).isEmpty()) {
            scrolling = Cursor.Scrolling.NEVER;
        }
        RelayPlan onShard =
                declare.hold() || context.shards().hasEarlierSnapshot() ? null : preparer.relayPlan(query.last());
        ShardCursorCode code = new ShardCursorCode(context);
        if (onShard != null
                && runsOnAuthoritative(onShard.route())
                && !LockedRows.locksDistributedTable(declare.query(), context)
                && code.runsOnShard(code.ofQuery(declare.query(), bindings.types()))) {
            portals.requireFree(declare.name());
            ShardCall call = ShardCall.read(session.authoritative(), sql, context.bindings())
                    .with(Trait.DRAINED)
                    .with(Trait.ONCE);
            context.shards()
                    .run(call.with(Trait.VERBATIM).withIf(onShard.effects().writes(), Trait.WRITES));
            portals.declareOnShard(declare.name(), portal);
            return StatementRuns.done("DECLARE CURSOR");
        }
        portals.declare(declare.name(), portal, scrolling, declare.hold(), sql);
        requireNonNull(portals.cursor(declare.name())).open(LockedRows.of(portal, preparer, context));
        return StatementRuns.done("DECLARE CURSOR");
    }

    /** Such a cursor is the shard's own, so that it locks row by row and serves WHERE CURRENT OF. */
    private boolean runsOnAuthoritative(Route route) {
        return route.verbatim() && route.shards().candidates().equals(List.of(session.authoritative()));
    }

    private StatementRun fetch(Cursor cursor, CursorStatement.Fetch fetch) {
        if (cursor.portal().prepared().columns() == null) {
            throw new PostgresException(SqlState.INVALID_CURSOR_NAME, "cursor \"" + fetch.cursor() + "\" has no rows");
        }
        List<ColumnDescription> columns =
                requireNonNull(cursor.portal().prepared().columns());
        StatementRun rows = cursor.fetch(fetch.direction(), fetch.count(), fetch.move());
        Bindings stored = cursor.portal().bindings();
        boolean converts = !fetch.move()
                && IntStream.range(0, columns.size())
                        .anyMatch(column -> context.bindings().resultFormat(column) != stored.resultFormat(column));
        return converts ? new ReformattedRun(rows, columns, stored, context) : rows;
    }

    private StatementRun fetchOnShard(String name, @Nullable Cursor declared, String sql) {
        ShardCursorCode finder = new ShardCursorCode(context);
        Footprint code = declared == null
                ? finder.ofCursor(name)
                : finder.ofQuery(
                        requireNonNull(declared.portal().prepared().text().syntax()),
                        declared.portal().bindings().types());
        if (!finder.runsOnShard(code)) {
            throw PostgresException.unsupported(
                    "cursor \"" + name + "\" is open on one shard, and its functions now need others",
                    "Declare the cursor again.");
        }
        if (code.mayChangeSession()) {
            session.transaction().markDirty(session.authoritative());
        }
        return onShard(sql, code.mayWrite());
    }

    private StatementRun onShard(String sql, boolean writes) {
        ShardCall call = ShardCall.read(session.authoritative(), sql, context.bindings())
                .withIf(writes, Trait.WRITES)
                .with(Trait.DRAINED)
                .with(Trait.ONCE);
        ShardRows rows = context.shards().start(call);
        return context.frame().isDrained() ? StatementRuns.of(rows) : StatementRuns.of(rows.collect());
    }
}
