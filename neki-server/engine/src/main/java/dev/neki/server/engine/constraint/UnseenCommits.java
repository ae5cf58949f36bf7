package dev.neki.server.engine.constraint;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.topology.ShardId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Checks constraints against rows that a REPEATABLE READ or SERIALIZABLE snapshot cannot see. Postgres checks
 * constraints against the latest committed rows at any isolation level. Plain SQL cannot, so a separate connection
 * looks at what has committed since the snapshot.
 */
record UnseenCommits(KeyCalls calls) {
    private static final String SNAPSHOT = "SELECT pg_catalog.pg_current_snapshot()";

    private static final List<String> CANNOT_LOOK = List.of("55P03", "42883");

    /** Throws if a row that the snapshot does not show may refer to one of these keys. */
    void refuseReferrers(CrossShardKey key, ForeignKey.Action action, List<Change> removed) {
        ForeignKeyChecks.split(removed, change -> ForeignKeyChecks.shardsOf(key.referrer(), change, key.referenced()))
                .forEach((shard, keys) -> {
                    String since = firstUnseen(shard);
                    if (since == null) {
                        return;
                    }
                    JsonNode argument = KeyCalls.JSON
                            .createObjectNode()
                            .put("since", since)
                            .set("keys", ForeignKeyChecks.json(keys));
                    JsonNode found;
                    try {
                        found = KeyCalls.result(
                                query(shard, "SELECT pg_neki.look($1, $2)", key.id() + "_recent", argument.toString()));
                    } catch (PostgresException failure) {
                        throw CANNOT_LOOK.contains(failure.sqlState())
                                ? unknown(key.referrer().table())
                                : failure;
                    }
                    if (found.isNull()) {
                        return;
                    }
                    // A row that has been locked or deleted may be one that this transaction has dealt with.
                    if (found.get(1).asBoolean() && !action.changesRows()) {
                        throw Violations.stillReferenced(
                                calls.context(),
                                key,
                                keys.get(found.get(0).asInt() - 1).describe(),
                                action == ForeignKey.Action.RESTRICT);
                    }
                    throw new PostgresException(
                            SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent update");
                });
    }

    /** Throws unless a scan of the table, which the caller has locked, is sure to show all of its rows. */
    void requireCurrent(Relation table, List<ShardId> shards) {
        if (!calls.shards().hasTransactionSnapshot()) {
            return;
        }
        String sql = "SELECT pg_catalog.pg_relation_size($1::pg_catalog.regclass) OPERATOR(pg_catalog.>) 0";
        for (ShardId shard : shards) {
            if (own(shard, sql, Bindings.ofText(KeySql.table(table))).equals("t") && firstUnseen(shard) != null) {
                throw unknown(table);
            }
        }
    }

    private @Nullable String firstUnseen(ShardId shard) {
        return query(shard, "SELECT pg_neki.first_unseen($1)", own(shard, SNAPSHOT, Bindings.NONE))
                .text()
                .getFirst()
                .getFirst();
    }

    private String own(ShardId shard, String sql, Bindings bindings) {
        return calls.shards()
                .run(ShardCall.read(shard, sql, bindings).with(Trait.DRAINED).with(Trait.ANY_EPOCH))
                .value();
    }

    private ShardResult query(ShardId shard, String sql, String... arguments) {
        return calls.context()
                .internalSql()
                .queryLatest(shard, calls.context().schema().database(), sql, Bindings.ofText(arguments));
    }

    private static PostgresException unknown(Relation table) {
        return Diagnostic.error(
                        SqlState.SERIALIZATION_FAILURE,
                        "could not serialize access to \"" + table.name()
                                + "\", which may have rows that the transaction's snapshot does not show")
                .withHint("The transaction might succeed if retried, or under READ COMMITTED.")
                .toException();
    }
}
