package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.constraint.ConcurrentBuild;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds and drops indexes outside any transaction. An index is on the authoritative shard, where clients see it, only
 * while it is on all others, and a statement that has failed halfway can be repeated.
 */
final class ConcurrentIndexes {
    private final ExecutionContext context;
    private final Broadcast shards;

    ConcurrentIndexes(ExecutionContext context) {
        this.context = context;
        this.shards = new Broadcast(context);
    }

    static CreateIndex with(CreateIndex index, boolean concurrently, @Nullable String name) {
        return new CreateIndex(
                index.unique(),
                concurrently,
                index.ifNotExists(),
                name,
                index.table(),
                index.method(),
                index.keys(),
                index.include(),
                index.nullsNotDistinct(),
                index.storage(),
                index.tablespace(),
                index.where());
    }

    ShardResult create(CreateIndex index, String sql) {
        Relation table = Names.of(context).relation(index.table().name()).orElse(null);
        String given = index.name();
        boolean taken = table != null
                && given != null
                && (Names.of(context)
                                .tableOfIndex(QualifiedName.of(table.schema(), given))
                                .isPresent()
                        || context.schema()
                                .catalog()
                                .relation(table.schema(), given)
                                .isPresent());
        if (table == null || taken || shards.others().isEmpty()) {
            return shards.first(sql, Trait.STANDALONE, Trait.VERBATIM);
        }
        String name = given;
        List<ShardId> rest = shards.others();
        if (name == null) {
            name = createUnnamed(rest.getFirst(), table, sql);
            rest = rest.subList(1, rest.size());
        }
        String named = with(index, true, name).toSql();
        // What is there under this name is left from an attempt that failed.
        shards.standalone(
                rest,
                "DROP INDEX CONCURRENTLY IF EXISTS "
                        + QualifiedName.of(table.schema(), name).toSql());
        if (!index.unique()) {
            shards.standalone(rest, named);
            return shards.first(named, Trait.STANDALONE);
        }
        ConcurrentBuild build = new ConcurrentBuild(context, table, name);
        ShardResult result = createUnique(rest, with(index, true, name), table, QualifiedName.of(table.schema(), name));
        build.run();
        return result;
    }

    /**
     * A duplicate on any shard leaves an index on all that, as in Postgres, is invalid and rejects no row. Any other failure of
     * another shard leaves none, since a unique index that clients cannot see would still reject their rows.
     */
    private ShardResult createUnique(List<ShardId> targets, CreateIndex index, Relation table, QualifiedName name) {
        String sql = index.toSql();
        for (ShardId shard : targets) {
            try {
                shards.standalone(List.of(shard), sql);
            } catch (PostgresException failure) {
                if (!isDuplicate(failure) || !leaveInvalid(failure, index, table, name)) {
                    drop(shards.others(), table, name);
                }
                throw failure;
            }
        }
        try {
            return shards.first(sql, Trait.STANDALONE);
        } catch (PostgresException failure) {
            if (isDuplicate(failure)) {
                shards.all().forEach(shard -> invalidate(shard, table, name));
            }
            throw failure;
        }
    }

    private static boolean isDuplicate(PostgresException failure) {
        return failure.sqlState().equals(SqlState.UNIQUE_VIOLATION);
    }

    /**
     * Gives the other shards the index that one has failed to build, and tells whether it could. They make it with the client's
     * rights, since even parsing its expressions can run the client's code.
     */
    private boolean leaveInvalid(PostgresException duplicate, CreateIndex index, Relation table, QualifiedName name) {
        context.frame().shards().goOnAfter(duplicate);
        for (ShardId shard : shards.all().reversed()) {
            try {
                if (!exists(shard, table, name)) {
                    shards.standalone(List.of(shard), index.toSql());
                }
            } catch (PostgresException failure) {
                if (!isDuplicate(failure)) {
                    drop(List.of(shard), table, name);
                    return false;
                }
                context.frame().shards().goOnAfter(failure);
            }
            invalidate(shard, table, name);
        }
        return true;
    }

    /** Returns the condition on {@code pg_index} for an index of this name, unless it is another table's. */
    private static String rowOf(Relation table, QualifiedName name) {
        return "indexrelid = pg_catalog.to_regclass(%s) AND indrelid = pg_catalog.to_regclass(%s)"
                .formatted(Quoting.string(name.toSql()), Quoting.string(Names.sql(table)));
    }

    private boolean exists(ShardId shard, Relation table, QualifiedName name) {
        return asSuperuser(shard, "SELECT FROM pg_catalog.pg_index WHERE " + rowOf(table, name))
                        .count()
                > 0;
    }

    /** It must outlast the client's cancel or timeout, and so runs as a superuser, for the table's owner alone. */
    private void drop(List<ShardId> targets, Relation table, QualifiedName name) {
        if (context.schema().catalog().hasPrivilegesOf(context.frame().role(), table.owner())) {
            targets.stream()
                    .filter(shard -> exists(shard, table, name))
                    .forEach(shard -> asSuperuser(shard, "DROP INDEX CONCURRENTLY IF EXISTS " + name.toSql()));
        }
    }

    private void invalidate(ShardId shard, Relation table, QualifiedName name) {
        asSuperuser(
                shard,
                ("UPDATE pg_catalog.pg_index SET indisready = false WHERE %s;"
                                + " SELECT pg_neki.mark_index(indexrelid, false) FROM pg_catalog.pg_index WHERE %1$s")
                        .formatted(rowOf(table, name)));
    }

    private ShardResult asSuperuser(ShardId shard, String sql) {
        return context.internalSql().script(shard, context.schema().database(), sql);
    }

    /** Lets Postgres choose the name. */
    private String createUnnamed(ShardId shard, Relation table, String sql) {
        List<String> before = indexNames(shard, table);
        shards.standalone(List.of(shard), sql);
        List<String> made = new ArrayList<>(indexNames(shard, table));
        made.removeAll(before);
        if (made.size() != 1) {
            throw PostgresException.unsupported(
                    "another index was made on the table at the same time", "Give the index a name.");
        }
        return made.getFirst();
    }

    private List<String> indexNames(ShardId shard, Relation table) {
        String sql = "SELECT indexname FROM pg_indexes WHERE schemaname = %s AND tablename = %s"
                .formatted(Quoting.string(table.schema()), Quoting.string(table.name()));
        return context.internalSql().script(shard, context.schema().database(), sql).text().stream()
                .map(row -> requireNonNull(row.getFirst()))
                .toList();
    }

    ShardResult drop(ObjectStatement.Drop drop, String sql) {
        ShardResult result = shards.first(sql, Trait.STANDALONE, Trait.VERBATIM);
        shards.standalone(
                shards.others(),
                new ObjectStatement.Drop(drop.kind(), true, true, drop.objects(), drop.cascade()).toSql());
        return result;
    }
}
