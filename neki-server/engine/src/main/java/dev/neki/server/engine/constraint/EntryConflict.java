package dev.neki.server.engine.constraint;

import static java.util.stream.Collectors.joining;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Rewords a shard's error about two entries of a global index as Postgres's error about their rows.
 *
 * @param building whether the constraint is being added to rows that are there already
 */
record EntryConflict(ExecutionContext context, GlobalIndex index, boolean building) {
    private static final Pattern DUPLICATE = Pattern.compile("\\(hash, [^)]*\\)=\\(-?\\d+, (.*)\\)", Pattern.DOTALL);
    private static final Pattern NEW_AND_EXISTING =
            Pattern.compile("\\(k1[^)]*\\)=\\((.*)\\) [^()]*\\(k1[^)]*\\)=\\((.*)\\)", Pattern.DOTALL);

    PostgresException toViolation(Diagnostic stored) {
        Diagnostic error = index.isExclusion()
                ? excluded(stored.sqlState(), shownKeys(NEW_AND_EXISTING, stored))
                : duplicate(stored.sqlState(), shownKeys(DUPLICATE, stored));
        return Violations.of(
                error.with(Diagnostic.Field.ROUTINE, building ? null : stored.field(Diagnostic.Field.ROUTINE)),
                index.table(),
                index.name());
    }

    private Diagnostic duplicate(String sqlState, List<String> keys) {
        return building
                ? Diagnostic.error(sqlState, "could not create unique index \"" + index.name() + "\"")
                        .withDetail(
                                keys.isEmpty() ? "Duplicate keys exist." : "Key " + keys.getFirst() + " is duplicated.")
                : Diagnostic.error(sqlState, "duplicate key value violates unique constraint \"" + index.name() + "\"")
                        .withDetail(keys.isEmpty() ? null : "Key " + keys.getFirst() + " already exists.");
    }

    /** A build checks its rows in order against all others, and so names the earlier row first. */
    private Diagnostic excluded(String sqlState, List<String> keys) {
        return building
                ? Diagnostic.error(sqlState, "could not create exclusion constraint \"" + index.name() + "\"")
                        .withDetail(
                                keys.isEmpty()
                                        ? "Key conflicts exist."
                                        : "Key " + keys.getLast() + " conflicts with key " + keys.getFirst() + ".")
                : Diagnostic.error(
                                sqlState,
                                "conflicting key value violates exclusion constraint \"" + index.name() + "\"")
                        .withDetail(
                                keys.isEmpty()
                                        ? "Key conflicts with existing key."
                                        : "Key " + keys.getFirst() + " conflicts with existing key " + keys.getLast()
                                                + ".");
    }

    /** Returns each key in the error as {@code (names)=(values)}, or none if the client may not see them. */
    private List<String> shownKeys(Pattern detail, Diagnostic stored) {
        Matcher values = detail.matcher(String.valueOf(stored.detail()));
        if (!values.find() || !Violations.mayShow(context, index.table())) {
            return List.of();
        }
        String names = index.parts().stream()
                .map(part -> Violations.label(context, part))
                .collect(joining(", "));
        return IntStream.rangeClosed(1, values.groupCount())
                .mapToObj(group -> "(" + names + ")=(" + values.group(group) + ")")
                .toList();
    }
}
