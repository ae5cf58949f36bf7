package dev.neki.server.coordinator.primary;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoopGroup;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Every shard that a router can reach, whether or not a topology uses it. Any thread may call it. */
public final class ShardDirectory implements AutoCloseable {
    private final EventLoopGroup loops;
    private final Lineages lineages;
    private volatile @Nullable ServerCheck check;

    /** A shard stays here without servers once it is gone, as sessions hold on to it and it may come back. */
    private final Map<ShardId, Shard> known = new ConcurrentHashMap<>();

    private volatile List<ShardId> names = List.of();
    private volatile FailoverLimits limits = FailoverLimits.DEFAULT;
    private Set<Server> probed = Set.of();

    /** Starts with no shard. */
    public ShardDirectory(EventLoopGroup loops, Lineages lineages) {
        this.loops = loops;
        this.lineages = lineages;
    }

    /** Has each server pass a check before it is used. Call it before the first {@link #setServers}. */
    public void setCheck(ServerCheck wanted) {
        check = wanted;
    }

    /** Returns the shards' names, sorted. */
    public List<ShardId> names() {
        return names;
    }

    /** Returns the shards, sorted. */
    public List<Shard> shards() {
        return names.stream().map(this::shard).toList();
    }

    /** Returns a shard, or throws. */
    public Shard shard(ShardId name) {
        Shard shard = known.get(name);
        if (shard == null) {
            throw new PostgresException(SqlState.UNABLE_TO_CONNECT, "this router has no address for shard " + name);
        }
        return shard;
    }

    /** Whether a shard is known, and {@link Shard#isServing}. */
    public boolean isServing(ShardId name) {
        Shard shard = known.get(name);
        return shard != null && shard.isServing();
    }

    public void setLimits(FailoverLimits wanted) {
        limits = wanted;
    }

    /** Replaces the servers. Those that stay keep their state; the caller closes the sidecars of those that go. */
    public synchronized void setServers(Map<ShardId, List<Server>> servers) {
        servers.keySet()
                .forEach(name -> known.computeIfAbsent(name, absent -> new Shard(name, () -> limits, lineages, check)));
        Set<Server> all = new HashSet<>();
        known.forEach((name, shard) -> {
            List<Server> own = servers.getOrDefault(name, List.of());
            shard.setServers(own);
            all.addAll(own);
            own.stream()
                    .filter(server -> !probed.contains(server))
                    .forEach(server -> Probe.send(shard, server).repeat(loops.next()));
        });
        probed = all;
        names = servers.keySet().stream().sorted().toList();
    }

    /** Asks every server for its state now, and waits for the responses for a few seconds at most. */
    public void probe() {
        shards().stream().map(Shard::probe).toList().forEach(CompletableFuture::join);
    }

    /** Stops probing, and fails the requests that are being held. */
    @Override
    public void close() {
        setServers(Map.of());
    }
}
