package dev.neki.server.config;

import dev.neki.server.embedded.StartupException;
import dev.neki.topology.InvalidTopologyException;
import dev.neki.topology.PublishedTopology;
import dev.neki.topology.Topology;
import dev.neki.topology.store.FileTopologyStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Reads topologies from files, with errors that name the file. */
public final class TopologyFile {
    private TopologyFile() {}

    /** Reads a document that a user wrote, which may be an edited copy of a store's file. */
    public static Topology read(Path file) {
        try {
            return PublishedTopology.fromJson(Files.readAllBytes(file)).topology();
        } catch (InvalidTopologyException invalid) {
            throw new StartupException(file + ": " + invalid.getMessage(), invalid);
        } catch (IOException failure) {
            throw JsonFile.unreadable(file, failure);
        }
    }

    /** Reads what a store's file holds, if it exists. */
    public static Optional<Topology> readPublished(Path file) {
        try {
            return new FileTopologyStore(file).read().map(PublishedTopology::topology);
        } catch (InvalidTopologyException invalid) {
            throw new StartupException(file + ": " + invalid.getMessage(), invalid);
        } catch (UncheckedIOException failure) {
            throw new StartupException(String.valueOf(failure.getMessage()), failure);
        }
    }
}
