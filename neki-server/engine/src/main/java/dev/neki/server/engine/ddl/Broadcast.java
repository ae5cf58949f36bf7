package dev.neki.server.engine.ddl;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Sends one statement's SQL to the authoritative shard, to the others, or to all. */
public final class Broadcast {
    private final ExecutionContext context;
    private final ShardId authoritative;
    private final List<ShardId> others;

    public Broadcast(ExecutionContext context) {
        Topology topology = context.schema().topology();
        this.context = context;
        this.authoritative = topology.authoritativeShard();
        this.others = topology.shards().stream()
                .filter(shard -> !shard.equals(topology.authoritativeShard()))
                .toList();
    }

    public ShardId authoritative() {
        return authoritative;
    }

    public List<ShardId> others() {
        return others;
    }

    public List<ShardId> all() {
        return Stream.concat(Stream.of(authoritative), others.stream()).toList();
    }

    /**
     * Returns the authoritative shard's result. That shard goes first, so its errors and notices are the client's, and
     * two statements that want the same locks queue there and cannot deadlock on the others.
     */
    public ShardResult everywhere(String sql, Trait... traits) {
        ShardResult result = first(sql, traits);
        rest(sql, traits);
        return result;
    }

    /** Runs SQL on the authoritative shard alone. */
    public ShardResult first(String sql, Trait... traits) {
        return context.shards().run(script(authoritative, sql, traits));
    }

    /** Runs SQL on all other shards at once. */
    public void rest(String sql, Trait... traits) {
        context.shards()
                .runAll(others.stream()
                        .map(shard -> script(shard, sql, traits).with(Trait.QUIET))
                        .toList());
    }

    /** Does the same for a write, and passes on what users' functions report there with RAISE, but no other notice. */
    void restWithRaisedNotices(String sql) {
        context.shards()
                .runAll(others.stream()
                        .map(shard -> script(shard, sql, Trait.WRITES, Trait.SECRET, Trait.RUNS_USER_CODE))
                        .toList());
    }

    /** Runs SQL that cannot be in a transaction on some of the other shards at once. */
    void standalone(List<ShardId> shards, String sql) {
        context.shards()
                .runAll(shards.stream()
                        .map(shard -> script(shard, sql, Trait.STANDALONE, Trait.QUIET))
                        .toList());
    }

    /** Calls a helper of {@code __neki} that takes a permit, and then these arguments. */
    public void helper(List<ShardId> shards, String name, String... arguments) {
        helper(shards, false, name, arguments);
    }

    /** Has all shards at once run a script of the router's, each its own, as a superuser. */
    void install(Function<ShardId, String> script) {
        context.shards()
                .runAll(all().stream()
                        .map(shard -> helperCall(shard, "SELECT __neki.install_keys($1, $2)", script.apply(shard)))
                        .toList());
    }

    /** Has every shard run a client's statement without logging it. The authoritative shard's notices are the client's. */
    public void unlogged(String sql) {
        helper(List.of(authoritative), true, "run_unlogged", sql);
        helper(others, false, "run_unlogged", sql);
    }

    private void helper(List<ShardId> shards, boolean forClient, String name, String... arguments) {
        StringBuilder sql = new StringBuilder("SELECT __neki." + name + "($1");
        for (int number = 2; number <= arguments.length + 1; number++) {
            sql.append(", $").append(number);
        }
        String call = sql.append(')').toString();
        context.shards()
                .runAll(shards.stream()
                        .map(shard -> helperCall(shard, call, arguments).withIf(forClient, Trait.RUNS_USER_CODE))
                        .toList());
    }

    private static ShardCall helperCall(ShardId shard, String sql, String... arguments) {
        return ShardCall.write(shard, sql, Bindings.withPermit(arguments))
                .with(Trait.SECRET)
                .with(Trait.ANY_EPOCH);
    }

    /** DDL names its objects itself, so no change of the schema can make it out of date. */
    private static ShardCall script(ShardId shard, String sql, Trait... traits) {
        ShardCall call = ShardCall.script(shard, sql).with(Trait.ANY_EPOCH);
        for (Trait trait : traits) {
            call = call.with(trait);
        }
        return call;
    }
}
