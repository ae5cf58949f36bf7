package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.DatabaseStatement;
import dev.neki.parser.ast.Option;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Creates and drops databases and tablespaces, which no transaction can. The authoritative shard comes last, so a statement that has
 * failed halfway can be repeated.
 */
final class Databases {
    private static final int CLOSING_INTERVAL_MILLIS = 250;

    private final ExecutionContext context;
    private final Broadcast shards;
    private final Schemas schemas;
    private final Sidecars sidecars;

    Databases(ExecutionContext context, Schemas schemas, Sidecars sidecars) {
        this.context = context;
        this.shards = new Broadcast(context);
        this.schemas = schemas;
        this.sidecars = sidecars;
    }

    /** Whether a statement is one of those that no transaction can hold. */
    static boolean needsNoTransaction(DatabaseStatement statement) {
        return statement instanceof DatabaseStatement.CreateDatabase
                || statement instanceof DatabaseStatement.DropDatabase
                || statement instanceof DatabaseStatement.CreateTablespace
                || statement instanceof DatabaseStatement.DropTablespace
                || (statement instanceof DatabaseStatement.AlterDatabase alter
                        && Option.find(alter.options(), "tablespace").isPresent());
    }

    ShardResult run(DatabaseStatement statement, String sql) {
        return switch (statement) {
            case DatabaseStatement.CreateDatabase create -> create(create, sql);
            case DatabaseStatement.DropDatabase drop -> drop(drop, sql);
            case DatabaseStatement.CreateTablespace create -> create(create, sql);
            case DatabaseStatement.DropTablespace drop -> drop(drop, sql);
            case DatabaseStatement.AlterDatabase alter -> relocate(alter, sql);
            default ->
                throw new IllegalArgumentException(
                        "a transaction can hold " + statement.getClass().getSimpleName());
        };
    }

    private ShardResult create(DatabaseStatement.CreateDatabase create, String sql) {
        if (exists(shards.authoritative(), create.name())) {
            return shards.first(sql, Trait.STANDALONE, Trait.VERBATIM);
        }
        String template =
                Option.find(create.options(), "template").map(Option::text).orElse("template1");
        schemas.requireRoomForCopy(template, create.name());
        SteadyShards steady = SteadyShards.require(context, schemas);
        steady.others().forEach(shard -> requireNoOtherOwner(shard, create));
        vacate(template, "source database", false);
        List<ShardId> lacking = steady.others().stream()
                .filter(shard -> !exists(shard, create.name()))
                .toList();
        List<ShardId> made = new ArrayList<>(lacking);
        try {
            ShardResult result = whileVacant(template, () -> {
                shards.standalone(lacking, sql);
                return shards.first(sql, Trait.STANDALONE, Trait.VERBATIM);
            });
            made.addFirst(shards.authoritative());
            release(create.name());
            steady.requireStill(context, schemas);
            return result;
        } catch (PostgresException failure) {
            if (failure.sqlState().equals(SqlState.OBJECT_IN_USE) && !steady.stillHold(context, schemas)) {
                String undo = new DatabaseStatement.DropDatabase(true, create.name(), true).toSql();
                made.forEach(shard -> context.internalSql().script(shard, schemas.maintenanceDatabase(), undo));
            }
            throw failure;
        }
    }

    /** What an attempt has left becomes a part of the new database, and its owner has chosen the template with all its code. */
    private void requireNoOtherOwner(ShardId shard, DatabaseStatement.CreateDatabase create) {
        String owner = Option.find(create.options(), "owner")
                .map(Option::text)
                .orElse(context.frame().role());
        String sql = "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1 AND pg_get_userbyid(datdba) <> $2)";
        if (ask(shard, sql, create.name(), owner)) {
            throw Diagnostic.error(
                            "42P04",
                            "database \"%s\" already exists on %s, with another owner".formatted(create.name(), shard))
                    .withHint("Drop it there, or choose another name.")
                    .toException();
        }
    }

    private ShardResult drop(DatabaseStatement.DropDatabase drop, String sql) {
        String name = drop.name();
        ShardResult result;
        if (name.equals(context.schema().database()) || !exists(shards.authoritative(), name)) {
            result = shards.first(sql, Trait.STANDALONE, Trait.VERBATIM);
        } else {
            requireOwner(name);
            SteadyShards steady = SteadyShards.require(context, schemas);
            vacate(name, "database", drop.force());
            result = whileVacant(name, () -> {
                shards.standalone(
                        steady.others(), new DatabaseStatement.DropDatabase(true, name, drop.force()).toSql());
                return shards.first(sql, Trait.STANDALONE, Trait.VERBATIM);
            });
        }
        release(name);
        return result;
    }

    private ShardResult create(DatabaseStatement.CreateTablespace create, String sql) {
        String exists = "SELECT EXISTS (SELECT FROM pg_tablespace WHERE spcname = $1)";
        if (!ask(shards.authoritative(), exists, create.name())) {
            shards.standalone(
                    shards.others().stream()
                            .filter(shard -> !ask(shard, exists, create.name()))
                            .toList(),
                    sql);
        }
        return shards.first(sql, Trait.STANDALONE, Trait.VERBATIM);
    }

    private ShardResult drop(DatabaseStatement.DropTablespace drop, String sql) {
        shards.standalone(shards.others(), new DatabaseStatement.DropTablespace(true, drop.name()).toSql());
        return shards.first(sql, Trait.STANDALONE, Trait.VERBATIM);
    }

    private ShardResult relocate(DatabaseStatement.AlterDatabase alter, String sql) {
        if (alter.name().equals(context.schema().database())) {
            return shards.everywhere(sql, Trait.STANDALONE);
        }
        vacate(alter.name(), "database", false);
        return whileVacant(alter.name(), () -> shards.everywhere(sql, Trait.STANDALONE));
    }

    /** Runs the statement that renames a database. */
    ShardResult rename(String database, Supplier<ShardResult> statement) {
        SteadyShards.require(context, schemas);
        vacate(database, "database", false);
        return whileVacant(database, statement);
    }

    /**
     * Runs a statement for which a vacated database must have no connection. Any router's periodic tasks may open one
     * before the statement has locked the database, and it would then stay in the pool. Postgres waits five seconds for
     * such a connection to go, so they are closed again and again meanwhile.
     */
    private ShardResult whileVacant(String database, Supplier<ShardResult> statement) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        closeIdleUntil(done, database);
        try {
            return statement.get();
        } finally {
            done.complete(null);
        }
    }

    private void closeIdleUntil(CompletableFuture<Void> done, String database) {
        CompletableFuture.delayedExecutor(CLOSING_INTERVAL_MILLIS, TimeUnit.MILLISECONDS)
                .execute(() -> {
                    if (!done.isDone()) {
                        shards.all()
                                .forEach(shard ->
                                        Futures.detach(sidecars.of(shard).closeIdle(database)));
                        closeIdleUntil(done, database);
                    }
                });
    }

    /** Waits, as Postgres does, for the database's other clients to leave, and closes the pool's connections to it. */
    private void vacate(String database, String noun, boolean force) {
        int own = database.equals(context.schema().database()) ? 1 : 0;
        int others = schemas.awaitNoClients(database, own, force);
        if (others > 0) {
            throw Diagnostic.error(
                            SqlState.OBJECT_IN_USE, noun + " \"" + database + "\" is being accessed by other users")
                    .withDetail(
                            others == 1
                                    ? "There is 1 other session using the database."
                                    : "There are " + others + " other sessions using the database.")
                    .toException();
        }
        release(database);
    }

    private void release(String database) {
        schemas.forget(database);
        // A spare may be down.
        sidecars.shards().stream()
                .filter(shard ->
                        shards.all().contains(shard) || context.internalSql().isServing(shard))
                .forEach(shard -> Futures.await(sidecars.of(shard).closeIdle(database)));
    }

    /** Comes before other clients are thrown out. */
    private void requireOwner(String database) {
        String sql = "SELECT pg_has_role($1, datdba, 'USAGE') FROM pg_database WHERE datname = $2";
        if (!ask(shards.authoritative(), sql, context.frame().role(), database)) {
            throw new PostgresException(SqlState.INSUFFICIENT_PRIVILEGE, "must be owner of database " + database);
        }
    }

    private boolean exists(ShardId shard, String database) {
        return ask(shard, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", database);
    }

    private boolean ask(ShardId shard, String sql, String... values) {
        return context.internalSql()
                .query(shard, schemas.maintenanceDatabase(), sql, Bindings.ofText(values))
                .value()
                .equals("t");
    }
}
