package dev.neki.server.workflows.stream.merge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.server.engine.context.StreamMarks;
import dev.neki.server.workflows.reshard.replication.PgOutput;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code __neki.stream_marks}.
 *
 * @param numbers its shard's OIDs of tables, or the one number of a step or a commit
 */
record Mark(StreamMarks.Kind kind, Set<Long> numbers) {
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    /** Reads the row's values. */
    static Mark read(ByteBuffer tuple) {
        byte[] @Nullable [] row = PgOutput.tuple(tuple);
        return new Mark(
                StreamMarks.Kind.valueOf(new String(requireNonNull(row[0]), UTF_8)),
                NUMBER.matcher(new String(requireNonNull(row[1]), UTF_8))
                        .results()
                        .map(number -> Long.valueOf(number.group()))
                        .collect(Collectors.toSet()));
    }

    /** Returns the number of a mark that has only one. */
    long number() {
        return numbers.iterator().next();
    }
}
