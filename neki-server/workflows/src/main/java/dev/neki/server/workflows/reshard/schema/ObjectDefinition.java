package dev.neki.server.workflows.reshard.schema;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.clock.StoredClock;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.engine.context.SqlFiles;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.topology.ShardId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The DDL for one object of a server or database, or for one property of an object.
 *
 * @param key identifies the object, and is the same on every server
 * @param creates whether the statement creates an object, rather than altering one
 * @param sql the statement; empty if this release cannot write one
 * @param undo the statement that revokes a role membership or resets a setting; empty for anything else
 * @param subject for a server-wide definition, the key of the role or database that it concerns
 */
public record ObjectDefinition(String key, boolean creates, String sql, String undo, String subject) {
    private static final String SCHEMA = SqlFiles.read(ObjectDefinition.class, "definitions.sql");
    private static final String GLOBALS = SqlFiles.read(ObjectDefinition.class, "globals.sql");
    private static final String DEFINE = SqlFiles.read(ObjectDefinition.class, "define.sql");

    /** Definitions hold roles' verifiers and user mappings' passwords. A spare has no {@code __neki.mute_log} yet. */
    private static final String MUTE_LOG =
            "SET LOCAL log_parameter_max_length = 0; SET LOCAL log_parameter_max_length_on_error = 0;"
                    + " SET LOCAL log_error_verbosity = terse; SET LOCAL log_min_error_statement = panic;"
                    + " SET LOCAL debug_print_parse = off; SET LOCAL debug_print_rewritten = off; SET LOCAL debug_print_plan = off;"
                    + " SET LOCAL auto_explain.log_min_duration = -1; SET LOCAL pg_stat_statements.track = none";

    /** Reads a database's schema, by key, mostly in dependency order. */
    public static Map<String, ObjectDefinition> ofSchema(AdminTransaction transaction, ShardId server) {
        return read(transaction.rows(server, SCHEMA));
    }

    /** Reads a server's roles and databases. */
    public static Map<String, ObjectDefinition> ofGlobals(AdminTransaction transaction, ShardId server) {
        return read(transaction.rows(server, globals(transaction), ""));
    }

    /** Reads a server's roles and only the transaction's database, as if that had the given name. */
    public static Map<String, ObjectDefinition> ofGlobalsAs(
            AdminTransaction transaction, ShardId server, String database) {
        return read(transaction.rows(server, globals(transaction), database));
    }

    private static String globals(AdminTransaction transaction) {
        return transaction.isSuperuser()
                ? GLOBALS.replace(":roles", "pg_authid").replace(":verifier", "rolpassword")
                : GLOBALS.replace(":roles", "pg_roles").replace(":verifier", "NULL::text");
    }

    /** Runs statements on each of these shards, retrying those that fail until their dependencies exist. */
    public static void run(Shards transaction, List<ShardId> shards, List<String> statements) {
        String hand = "SELECT pg_catalog.set_config('__neki.statements', $1::pg_catalog.text, true) IS NULL";
        Bindings bindings = AdminTransaction.bind(statements);
        transaction.runAll(shards.stream()
                .map(shard -> ShardCall.script(shard, MUTE_LOG).with(Trait.ANY_EPOCH))
                .toList());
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
    public String statement() {
        if (sql.isEmpty()) {
            throw PostgresException.unsupported(
                    "cannot copy the definition of " + key, "Create it by hand first, where it is missing.");
        }
        return sql;
    }

    /** Returns the statement as the router rewrites it for a cluster of several shards, if the rewrite changes it. */
    public Optional<String> forSeveralShards() {
        return creates && key.startsWith("function ") && Parser.parse(sql).getFirst() instanceof CreateFunction function
                ? StoredClock.adapt(function).map(Statement::toSql)
                : Optional.empty();
    }

    /** Leaves out the SQL, because that of a role contains its password verifier. */
    @Override
    public String toString() {
        return key;
    }

    private static Map<String, ObjectDefinition> read(List<List<String>> rows) {
        Map<String, ObjectDefinition> byKey = new LinkedHashMap<>();
        for (List<String> row : rows) {
            byKey.put(
                    row.getFirst(),
                    new ObjectDefinition(row.getFirst(), row.get(1).equals("t"), row.get(2), row.get(3), row.get(4)));
        }
        return byKey;
    }
}
