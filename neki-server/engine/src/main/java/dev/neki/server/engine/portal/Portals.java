package dev.neki.server.engine.portal;

import dev.neki.parser.ast.CursorStatement;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.transactionblock.TransactionalState;
import dev.neki.server.engine.virtualcatalog.OwnSession;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A session's portals and cursors. All but those WITH HOLD end with the transaction that made them. */
public final class Portals implements TransactionalState {
    /** The most portals and cursors that a client may have open. */
    public static final int MAX_PORTALS = 10_000;

    private final Map<String, Entry> byName = new HashMap<>();
    private final Semaphore spools = new Semaphore(Cursor.MAX_SPOOLS);
    private @Nullable Portal unnamed;
    private long made;
    private long committed;

    private record Entry(Cursor cursor, long number, Origin origin, String sql, Instant time) {
        boolean declared() {
            return origin != Origin.BIND;
        }
    }

    private enum Origin {
        BIND,
        DECLARE,
        DECLARE_ON_SHARD
    }

    /** Returns a portal, or throws. */
    public Portal get(String name) {
        Cursor named = cursor(name);
        Portal portal = name.isEmpty() ? unnamed : named == null ? null : named.portal();
        if (portal == null) {
            throw new PostgresException(SqlState.INVALID_CURSOR_NAME, "portal \"" + name + "\" does not exist");
        }
        return portal;
    }

    /** Adds a portal. The unnamed one replaces its predecessor. */
    public void add(String name, Portal portal) {
        if (name.isEmpty()) {
            close(name);
            unnamed = portal;
        } else {
            add(
                    name,
                    new Cursor(portal, Cursor.Scrolling.NEVER, false, spools),
                    Origin.BIND,
                    portal.prepared().text().sql());
        }
    }

    /** Adds a cursor that the router keeps. */
    public void declare(String name, Portal portal, Cursor.Scrolling scrolling, boolean holds, String sql) {
        add(name, new Cursor(portal, scrolling, holds, spools), Origin.DECLARE, sql);
    }

    /** Takes note of a cursor that the authoritative shard keeps. The portal only describes it. */
    public void declareOnShard(String name, Portal portal) {
        add(name, new Cursor(portal, Cursor.Scrolling.NEVER, false, spools), Origin.DECLARE_ON_SHARD, "");
    }

    /** Whether this is a cursor that the authoritative shard keeps. */
    public boolean isOnShard(String name) {
        Entry entry = byName.get(name);
        return entry != null && entry.origin() == Origin.DECLARE_ON_SHARD;
    }

    private void add(String name, Cursor cursor, Origin origin, String sql) {
        requireFree(name);
        cursor.portal().setName(name);
        byName.put(name, new Entry(cursor, ++made, origin, sql, Instant.now().truncatedTo(ChronoUnit.MICROS)));
    }

    /** Throws unless another portal of this name can be added. */
    public void requireFree(String name) {
        if (byName.containsKey(name)) {
            throw new PostgresException(SqlState.DUPLICATE_CURSOR, "cursor \"" + name + "\" already exists");
        }
        if (byName.size() >= MAX_PORTALS) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED, "a client may have at most " + MAX_PORTALS + " open portals");
        }
    }

    /** Returns the names of the portals that the router keeps itself. */
    public Set<String> routerCursors() {
        return byName.keySet().stream().filter(name -> !isOnShard(name)).collect(Collectors.toSet());
    }

    public @Nullable Cursor cursor(String name) {
        Entry entry = byName.get(name);
        return entry == null ? null : entry.cursor();
    }

    /** Closes a portal if there is one. It does not wait for a shard. */
    public void close(String name) {
        if (!name.isEmpty()) {
            Entry entry = byName.remove(name);
            if (entry != null) {
                entry.cursor().close();
            }
        } else if (unnamed != null) {
            unnamed.close();
            unnamed = null;
        }
    }

    /** Whether the transaction's end has no portal to read or to release. */
    @Override
    public boolean endsAtOnce() {
        return (unnamed == null || !unnamed.isOpen())
                && (made == committed
                        || byName.values().stream()
                                .noneMatch(entry -> entry.cursor().isOpen()));
    }

    /** Returns the rows of {@code pg_cursors}. */
    public List<OwnSession.CursorLine> lines() {
        List<OwnSession.CursorLine> lines = new ArrayList<>();
        byName.forEach((name, entry) -> lines.add(new OwnSession.CursorLine(
                name,
                entry.sql(),
                entry.cursor().holds(),
                entry.declared()
                        && !entry.cursor().portal().bindings().resultFormats().isEmpty(),
                entry.cursor().scrolls(),
                entry.time().toString())));
        lines.removeIf(line -> isOnShard(line.name()));
        return lines;
    }

    /** Returns the bindings of a simple query's statement. A FETCH there has the format that its cursor was declared with. */
    public Bindings inSimpleQuery(Prepared statement, Bindings bindings) {
        Entry entry =
                statement.text().syntax() instanceof CursorStatement.Fetch fetch ? byName.get(fetch.cursor()) : null;
        return entry == null || !entry.declared()
                ? bindings
                : bindings.withResultFormats(entry.cursor().portal().bindings().resultFormats());
    }

    /** Whether this cursor has outlived the transaction that declared it. */
    public boolean isFromEarlierTransaction(String name) {
        Entry entry = byName.get(name);
        return entry != null && entry.number() <= committed;
    }

    /** Whether DECLARE has made the portal of this name. */
    public boolean isDeclared(String name) {
        Entry entry = byName.get(name);
        return entry != null && entry.declared();
    }

    /** Going back to a savepoint closes the portals that were made after it. */
    @Override
    @SuppressWarnings("ReferenceEquality") // A portal is equal only to itself.
    public Mark mark() {
        long number = made;
        Portal running = unnamed;
        return () -> {
            if (unnamed != running) {
                close("");
            }
            closeAfter(number);
        };
    }

    @Override
    public void beforeRollback() {
        close("");
        closeAfter(committed);
    }

    @Override
    public void afterEnd(boolean commit) {
        committed = made;
    }

    /** Closes every portal, at the session's end. */
    public void closeAll() {
        close("");
        closeAfter(0);
    }

    private void closeAfter(long number) {
        if (made > number) {
            closeIf(entry -> entry.number() > number);
        }
    }

    /** Closes the cursors that DECLARE has made. */
    public void closeCursors() {
        closeIf(Entry::declared);
    }

    /** Reads the cursors WITH HOLD to their ends, and closes the rest. */
    @Override
    public void beforeCommit() {
        close("");
        if (made > committed) {
            closeIf(entry -> !entry.cursor().holds() || entry.cursor().portal().hasFailed());
            byName.values().forEach(entry -> entry.cursor().materialize());
        }
    }

    private void closeIf(Predicate<Entry> ends) {
        for (Map.Entry<String, Entry> named : List.copyOf(byName.entrySet())) {
            if (ends.test(named.getValue())) {
                close(named.getKey());
            }
        }
    }

    /** Returns how many portals have been made, which marks a point for {@link #finishReading}. */
    public long count() {
        return made;
    }

    /** Reads all rows of the router's cursors that were made after a point, once a check has passed each. */
    public void finishReading(long after, Consumer<Cursor> check) {
        if (made == after) {
            return;
        }
        for (Entry entry : List.copyOf(byName.values())) {
            if (entry.number() > after
                    && entry.origin() == Origin.DECLARE
                    && entry.cursor().isOpen()
                    && !entry.cursor().portal().hasFailed()) {
                check.accept(entry.cursor());
                entry.cursor().materialize();
            }
        }
    }
}
