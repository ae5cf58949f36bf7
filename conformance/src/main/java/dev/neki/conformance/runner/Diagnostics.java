package dev.neki.conformance.runner;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Diagnostic.Field;
import dev.neki.server.workflows.advice.PlacementNotices;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Turns errors and notices into text that is equal whenever two servers have said the same. */
final class Diagnostics {
    /**
     * What a person reads or a program acts on. The other fields tell where the server was, in its source code or in the
     * statements that it was running, and a shard runs other statements than the client has sent.
     */
    private static final List<Field> COMPARED = List.of(
            Field.DETAIL, Field.HINT, Field.SCHEMA, Field.TABLE, Field.COLUMN, Field.DATA_TYPE, Field.CONSTRAINT);

    /** Each server hands these out itself: the numbers of temporary schemas, and the OIDs of users' objects. */
    private static final Pattern SERVERS_OWN_NUMBER =
            Pattern.compile("(?<=\\b(pg_temp|pg_toast|pg_toast_temp)_)\\d+|(?<=\\bOID )\\d{5,}");

    /** The function in Postgres's source that lists the objects which depend on another. It orders them by OID. */
    private static final String LISTS_DEPENDENTS = "reportDependentObjects";

    private static final Pattern TIMESTAMP = Pattern.compile("\\d{4}-\\d\\d-\\d\\d [\\d:.]{8,15}[+-]\\d\\d(:\\d\\d)?");
    private static final Duration PRESENT = Duration.ofHours(1);

    private Diagnostics() {}

    /** Leaves out the router's advice on placement, since no other server has any to give. */
    static List<String> show(List<Diagnostic> notices) {
        return notices.stream()
                .filter(notice -> !notice.sqlState().equals(PlacementNotices.SQL_STATE))
                .map(notice -> notice.severity() + " " + show(notice))
                .toList();
    }

    static String show(Diagnostic diagnostic) {
        StringBuilder text = new StringBuilder(diagnostic.sqlState() + " " + diagnostic.message());
        for (Field field : COMPARED) {
            String value = diagnostic.field(field);
            if (value != null) {
                if (LISTS_DEPENDENTS.equals(diagnostic.field(Field.ROUTINE))) {
                    value = value.lines().sorted().collect(Collectors.joining("\n"));
                }
                text.append(" [%s: %s]".formatted(field.name().toLowerCase(Locale.ROOT), value));
            }
        }
        return TIMESTAMP
                .matcher(SERVERS_OWN_NUMBER.matcher(text).replaceAll("N"))
                .replaceAll(time -> isPresent(time.group()) ? "now" : time.group());
    }

    /** A row that an error shows may have {@code now()} as a default, and the two servers have run it at different times. */
    private static boolean isPresent(String timestamp) {
        try {
            Instant time = OffsetDateTime.parse(timestamp.replace(' ', 'T')).toInstant();
            return Duration.between(time, Instant.now()).abs().compareTo(PRESENT) < 0;
        } catch (DateTimeParseException invalid) {
            return false;
        }
    }
}
