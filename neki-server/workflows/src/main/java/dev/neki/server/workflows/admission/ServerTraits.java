package dev.neki.server.workflows.admission;

import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.engine.context.SqlFiles;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what would make two servers give different answers: versions, encodings, collations and some settings. */
record ServerTraits(DirectSql sql) {
    private static final String OF_SERVER = SqlFiles.read(ServerTraits.class, "traits.sql");
    private static final String OF_DATABASE = SqlFiles.read(ServerTraits.class, "database-traits.sql");

    /** A change of the schema holds an exclusive lock while it is prepared. */
    private static final String DDL_IN_DOUBT =
            "SELECT FROM pg_locks WHERE pid IS NULL AND locktype = 'relation' AND mode = 'ExclusiveLock'";

    /** One property that two servers do not share. */
    record Difference(String subject, String property, String own, String reference) {
        String describe(ShardId authoritative) {
            // A custom setting may hold a key, and this text goes to logs and to clients.
            if (property.startsWith("setting ") && property.contains(".")) {
                return "the %s of %s is not the same as on %s".formatted(property, subject, authoritative);
            }
            return "the %s of %s is %s there, and %s on %s".formatted(property, subject, own, reference, authoritative);
        }
    }

    /** Returns what concerns the whole server, as properties by subject. */
    Map<String, Map<String, String>> read(Server server) {
        return bySubject(sql.rows(server, OF_SERVER));
    }

    /** Compares the extensions and the settings of every database that both servers have. */
    Optional<Difference> inDatabases(Server server, Server reference) {
        List<Difference> found = new ArrayList<>();
        sql.forEachDatabase(List.of(server, reference), database -> {
            // DDL that commits between the two reads looks like a difference, so it must show twice.
            if (found.isEmpty()
                    && inDatabase(server, reference, database).isPresent()
                    && !isDdlInDoubt(server, reference)) {
                inDatabase(server, reference, database).ifPresent(found::add);
            }
        });
        return found.stream().findFirst();
    }

    /** Whether the servers may differ only until recovery ends a transaction, which it cannot on a refused server. */
    boolean isDdlInDoubt(Server server, Server reference) {
        return Stream.of(server, reference)
                .anyMatch(each -> !sql.rows(each, DDL_IN_DOUBT).isEmpty());
    }

    static Optional<Difference> firstDifference(
            Map<String, Map<String, String>> own, Map<String, Map<String, String>> reference) {
        for (Map.Entry<String, Map<String, String>> subject : own.entrySet()) {
            Map<String, String> here = subject.getValue();
            Map<String, String> there = reference.getOrDefault(subject.getKey(), here);
            for (String property : Stream.concat(here.keySet().stream(), there.keySet().stream())
                    .toList()) {
                if (!Objects.equals(here.get(property), there.get(property))) {
                    return Optional.of(new Difference(
                            subject.getKey(), property, shown(here.get(property)), shown(there.get(property))));
                }
            }
        }
        return Optional.empty();
    }

    private Optional<Difference> inDatabase(Server server, Server reference, String database) {
        return firstDifference(
                bySubject(sql.rows(server, database, OF_DATABASE)),
                bySubject(sql.rows(reference, database, OF_DATABASE)));
    }

    private static String shown(@Nullable String value) {
        return value == null || value.isEmpty() ? "not set" : '"' + value + '"';
    }

    private static Map<String, Map<String, String>> bySubject(List<List<String>> rows) {
        Map<String, Map<String, String>> traits = new LinkedHashMap<>();
        rows.forEach(row -> traits.computeIfAbsent(row.get(1), absent -> new LinkedHashMap<>())
                .put(row.get(2), row.get(3)));
        return traits;
    }
}
