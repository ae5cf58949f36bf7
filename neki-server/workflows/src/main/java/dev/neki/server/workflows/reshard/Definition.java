package dev.neki.server.workflows.reshard;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.clock.StoredClock;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.engine.execution.SqlFiles;
import dev.neki.topology.ShardId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One object of a server or a database, or one property of an object.
 *
 * @param key names it alike on every server
 * @param sql makes it so; empty if this release cannot
 * @param undo takes back a membership or a setting; empty for anything else
 * @param subject the key of the role or database that a global one concerns
 */
record Definition(String key, boolean creates, String sql, String undo, String subject) {
    private static final String SCHEMA = SqlFiles.read(Definition.class, "definitions.sql");
    private static final String GLOBALS = SqlFiles.read(Definition.class, "globals.sql");
    private static final String DEFINE = SqlFiles.read(Definition.class, "define.sql");

    /** Reads a database's schema, by key, in an order in which most of it can be made. */
    static Map<String, Definition> ofSchema(Work work, ShardId server) {
        return read(work.rows(server, SCHEMA));
    }

    /** Reads a server's roles and databases. */
    static Map<String, Definition> ofGlobals(Work work, ShardId server) {
        return read(work.rows(server, GLOBALS));
    }

    /** Runs statements on each of these shards, in whatever order works. */
    static void run(Shards transaction, List<ShardId> shards, List<String> statements) {
        String hand = "SELECT pg_catalog.set_config('__neki.statements', $1::pg_catalog.text, true) IS NULL";
        Bindings bindings = Work.bind(statements);
        transaction.runAll(shards.stream()
                .map(shard -> ShardCall.write(shard, hand, bindings)
                        .with(Trait.ANY_EPOCH)
                        .with(Trait.SECRET))
                .toList());
        transaction.runAll(shards.stream()
                .map(shard -> ShardCall.script(shard, DEFINE)
                        .with(Trait.WRITES)
                        .with(Trait.ANY_EPOCH)
                        .with(Trait.SECRET))
                .toList());
    }

    /** Returns the statement, or throws if there is none. */
    String statement() {
        if (sql.isEmpty()) {
            throw PostgresException.unsupported(
                    "cannot copy the definition of " + key, "Create it by hand first, where it is missing.");
        }
        return sql;
    }

    /** Returns what DDL through a router would have made of it on several shards, if that differs. */
    Optional<String> forSeveralShards() {
        return creates && key.startsWith("function ") && Parser.parse(sql).getFirst() instanceof CreateFunction function
                ? StoredClock.adapt(function).map(Statement::toSql)
                : Optional.empty();
    }

    /** A role's definition has its password verifier. */
    @Override
    public String toString() {
        return key;
    }

    private static Map<String, Definition> read(List<List<String>> rows) {
        Map<String, Definition> byKey = new LinkedHashMap<>();
        for (List<String> row : rows) {
            byKey.put(
                    row.getFirst(),
                    new Definition(row.getFirst(), row.get(1).equals("t"), row.get(2), row.get(3), row.get(4)));
        }
        return byKey;
    }
}
