package dev.neki.server.engine.statement;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.execution.StatementRuns;
import java.util.List;
import java.util.stream.IntStream;

/** Runs DECLARE, FETCH, MOVE and CLOSE. The authoritative shard keeps the cursors that need no other, and those that functions have opened. */
final class CursorStatements {
    private final Session session;
    private final ExecutionContext context;

    CursorStatements(Session session, ExecutionContext context) {
        this.session = session;
        this.context = context;
    }

    StatementRun run(CursorStatement statement, String sql) {
        return switch (statement) {
            case CursorStatement.Declare declare -> declare(declare, sql);
            case CursorStatement.Fetch fetch -> {
                Cursor cursor = session.portals().cursor(fetch.cursor());
                yield cursor == null || session.portals().isOnShard(fetch.cursor())
                        ? onShard(sql)
                        : fetch(cursor, fetch);
            }
            case CursorStatement.Close close -> {
                String name = close.cursor();
                if (name == null) {
                    session.portals().closeCursors();
                    if (session.transaction().joinedShards().contains(session.authoritative())) {
                        context.shards()
                                .run(ShardCall.script(session.authoritative(), sql)
                                        .with(Trait.NO_SNAPSHOT));
                    }
                    yield StatementRuns.done("CLOSE CURSOR ALL");
                }
                boolean routers = session.portals().cursor(name) != null
                        && !session.portals().isOnShard(name);
                session.portals().close(name);
                yield routers ? StatementRuns.done("CLOSE CURSOR") : onShard(sql);
            }
        };
    }

    private StatementRun declare(CursorStatement.Declare declare, String sql) {
        if (!declare.hold() && !session.block().inBlock()) {
            throw TransactionBlock.needsBlock("DECLARE CURSOR");
        }
        Prepared query = Preparer.prepareInner(
                session, declare.query(), context.bindings().types());
        Bindings bindings = context.bindings()
                .withResultFormats(
                        declare.traits().contains(CursorStatement.Declare.Trait.BINARY)
                                ? List.of(Format.BINARY)
                                : List.of());
        Portal portal = new Portal(session, new NamedStatement(query), bindings, Portal.Use.of(false, false));
        Cursor.Scrolling scrolling = Cursor.Scrolling.WHILE_CHEAP;
        if (declare.traits().contains(CursorStatement.Declare.Trait.SCROLL)) {
            scrolling = Cursor.Scrolling.ALWAYS;
        } else if (declare.traits().contains(CursorStatement.Declare.Trait.NO_SCROLL)
                || !Trees.findAll(declare, Locking.class).isEmpty()) {
            scrolling = Cursor.Scrolling.NEVER;
        }
        if (!declare.hold() && runsOnAuthoritative(query)) {
            session.portals().requireFree(declare.name());
            ShardCall call = ShardCall.read(session.authoritative(), sql, context.bindings())
                    .with(Trait.DRAINED)
                    .with(Trait.ONCE);
            context.shards()
                    .run(call.with(Trait.VERBATIM)
                            .withIf(query.plan(false).plan().effects().writes(), Trait.WRITES));
            session.portals().declareOnShard(declare.name(), portal);
            return StatementRuns.done("DECLARE CURSOR");
        }
        session.portals().declare(declare.name(), portal, scrolling, declare.hold(), sql);
        requireNonNull(session.portals().cursor(declare.name())).open(LockedRows.of(portal, session, context));
        return StatementRuns.done("DECLARE CURSOR");
    }

    /** Such a cursor is the shard's own, so that it locks row by row and serves WHERE CURRENT OF. */
    private boolean runsOnAuthoritative(Prepared query) {
        Planned planned = query.text().isPlanned() ? query.plan(false) : null;
        return planned != null
                && planned.direct() != null
                && planned.plan() instanceof RoutePlan routed
                && routed.route().verbatim()
                && routed.route().shards().candidates().equals(List.of(session.authoritative()));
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

    private StatementRun onShard(String sql) {
        ShardCall call = ShardCall.read(session.authoritative(), sql, context.bindings())
                .with(Trait.DRAINED)
                .with(Trait.ONCE);
        ShardRows rows = context.shards().start(call);
        return context.isDrained() ? StatementRuns.of(rows) : StatementRuns.of(rows.collect());
    }
}
