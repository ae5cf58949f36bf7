package dev.neki.topology.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.topology.PublishedTopology;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileTopologyStoreTest {
    @TempDir
    private Path directory;

    @Test
    void theLatestEpochWinsAmongConcurrentPublishers() {
        assertThat(store().read()).isEmpty();
        IntStream.of(3, 8, 1, 5, 2, 7).parallel().forEach(epoch -> store().publish(published(epoch)));

        assertThat(store().publish(published(8))).isFalse();
        assertThat(store().read()).contains(published(8));
    }

    @Test
    void aPlainDocumentHasEpochZero() throws IOException {
        Files.writeString(
                directory.resolve("topology.json"), Topology.ofShards(2).toJson());
        assertThat(store().read()).contains(new PublishedTopology(0, Topology.ofShards(2)));
    }

    @Test
    void onlyTextThatAPersonHasWrittenIsKept() throws IOException {
        Path file = directory.resolve("topology.json");
        store().publish(published(1));
        store().publish(published(2));
        assertThat(directory.resolve("topology.json.1")).doesNotExist();

        String edited = Files.readString(file).replace("\"80\"", "\"40\"");
        Files.writeString(file, edited);
        store().publish(published(3));
        store().publish(published(4));
        assertThat(directory.resolve("topology.json.1")).hasContent(edited);
        assertThat(directory.resolve("topology.json.2")).doesNotExist();
    }

    @Test
    void aWatchSeesWhatIsThereAndWhatFollows() throws InterruptedException {
        BlockingQueue<PublishedTopology> seen = new LinkedBlockingQueue<>();
        store().publish(published(1));
        try (TopologyStore.Watch watch = store().watch(seen::add)) {
            assertThat(seen.poll(1, TimeUnit.MINUTES)).isEqualTo(published(1));
            store().publish(published(2));
            assertThat(seen.poll(1, TimeUnit.MINUTES)).isEqualTo(published(2));
        }
    }

    private TopologyStore store() {
        return new FileTopologyStore(directory.resolve("topology.json"));
    }

    private static PublishedTopology published(int epoch) {
        return new PublishedTopology(epoch, Topology.ofShards(epoch));
    }
}
