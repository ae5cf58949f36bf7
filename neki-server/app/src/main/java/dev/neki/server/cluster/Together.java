package dev.neki.server.cluster;

import dev.neki.server.coordinator.connection.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Does the same slow thing for several shards at once. */
final class Together {
    private Together() {}

    /** Waits for every task, so that none is still starting something when the first failure is thrown. */
    static <T, R> List<R> map(List<T> items, Function<T, R> task) {
        List<CompletableFuture<R>> results = items.stream()
                .map(item -> CompletableFuture.supplyAsync(() -> task.apply(item), Thread.ofPlatform()::start))
                .toList();
        Futures.await(CompletableFuture.allOf(results.toArray(CompletableFuture[]::new)));
        return results.stream().map(CompletableFuture::join).toList();
    }
}
