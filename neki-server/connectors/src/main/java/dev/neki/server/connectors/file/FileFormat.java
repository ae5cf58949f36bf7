package dev.neki.server.connectors.file;

import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.Cancellation;
import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.Scan;
import dev.neki.sidecar.connector.TableDescription;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;

/** Reads the files of one table, under its options. */
interface FileFormat {
    /** Returns the columns of the first file, and an estimate of the rows of them all. */
    TableDescription describe(List<Path> files) throws IOException;

    /** Returns the test of which conditions it can apply exactly to all the files. */
    Predicate<Condition> exactConditions(List<Path> files);

    /** Gives the sink a file's rows. */
    void read(Path file, Scan scan, BatchSink sink, Cancellation cancellation) throws IOException;
}
