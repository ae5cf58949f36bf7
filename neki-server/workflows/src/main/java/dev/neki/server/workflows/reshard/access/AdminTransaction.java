package dev.neki.server.workflows.reshard.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.type.Oid;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.participant.Characteristics;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.server.coordinator.replica.ReplicaReads;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.batch.BinaryArray;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One transaction of a workflow, which commits atomically on the shards where it writes. A collection among the
 * arguments of a statement is a {@code text[]}; a null in a result is the empty string.
 */
public final class AdminTransaction implements AutoCloseable {
    private static final StatementScope SCOPE =
            new StatementScope(Request.ANY_EPOCH, ShardStatement.ONCE, true, false, true, false);

    private final Transaction transaction;
    private final Shards shards;
    private final Interruptions interruptions;
    private final boolean superuser;

    AdminTransaction(AdminDatabase admin, Isolation isolation) {
        TransactionClient client = new WorkflowClient(
                new Login.Internal(admin.database()),
                new Characteristics(Isolation.READ_COMMITTED, false, false),
                new ReplicaReads(),
                admin.superuser());
        long owner = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        this.transaction = new Transaction(admin.coordinator(), admin.loops().next(), owner, client);
        this.shards = new StatementShards(transaction, SCOPE);
        this.interruptions = admin.interruptions();
        this.superuser = admin.superuser();
        transaction.setCharacteristics(client.defaults().withIsolation(isolation));
        interruptions.opened(transaction);
    }

    public Shards shards() {
        return shards;
    }

    public boolean isSuperuser() {
        return superuser;
    }

    /** Returns what runs scripts on one shard in this transaction. */
    public SqlRunner scripts(ShardId shard) {
        return sql ->
                shards.run(ShardCall.script(shard, sql).with(Trait.WRITES)).text();
    }

    public List<List<String>> rows(ShardId shard, String sql, Object... arguments) {
        return text(shards.run(ShardCall.read(shard, sql, bind(arguments)).with(Trait.DRAINED)));
    }

    public Map<ShardId, List<List<String>>> each(Collection<ShardId> wanted, String sql, Object... arguments) {
        return call(wanted, shard -> ShardCall.read(shard, sql, bind(arguments)).with(Trait.DRAINED));
    }

    /** Runs a statement that writes on each shard at once. */
    public Map<ShardId, List<List<String>>> write(Collection<ShardId> wanted, String sql, Object... arguments) {
        return call(wanted, shard -> ShardCall.write(shard, sql, bind(arguments)));
    }

    /** Runs statements without parameters on each shard at once. */
    public void script(Collection<ShardId> wanted, String sql) {
        call(wanted, shard -> ShardCall.script(shard, sql).with(Trait.WRITES));
    }

    public Map<ShardId, List<List<String>>> call(Collection<ShardId> wanted, Function<ShardId, ShardCall> call) {
        Map<ShardId, List<List<String>>> results = new TreeMap<>();
        for (ShardRows rows : wanted.stream().map(call).map(shards::start).toList()) {
            results.put(rows.shard(), text(rows.collect()));
        }
        return results;
    }

    public void commit() {
        transaction.commit();
    }

    /** Rolls back what has not been committed. */
    @Override
    public void close() {
        interruptions.closed(transaction);
        transaction.close();
    }

    public static Bindings bind(Object... arguments) {
        return new Bindings(
                Stream.of(arguments).map(AdminTransaction::parameter).toList(), List.of());
    }

    public static List<List<String>> text(ShardResult result) {
        return result.text().stream()
                .map(row -> row.stream()
                        .map(field -> Objects.requireNonNullElse(field, ""))
                        .toList())
                .toList();
    }

    private static Bindings.Parameter parameter(Object argument) {
        if (argument instanceof Bindings.Parameter given) {
            return given;
        }
        if (argument instanceof Collection<?> values) {
            BinaryArray array = new BinaryArray(Oid.TEXT);
            values.forEach(value -> array.add(value.toString().getBytes(UTF_8)));
            return array.toParameter(BinaryArray.TEXT_ARRAY);
        }
        return argument instanceof BinaryArray array
                ? array.toParameter(BinaryArray.TEXT_ARRAY)
                : Bindings.Parameter.text(0, argument.toString());
    }
}
