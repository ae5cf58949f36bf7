package dev.neki.conformance.replay;

import dev.neki.conformance.replay.Finding.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * A checked-in table of how many statements of each script went which way. Whether a statement is the same or differs in
 * what is not promised can hang on which shard answers first, so the table does not tell those apart.
 */
final class RecordedCounts {
    private static final List<Kind> KINDS =
            List.of(Kind.LEFT_OUT, Kind.REFUSED, Kind.AFTER_REFUSAL, Kind.FAILED, Kind.WRONG);

    private final Path file;
    private final SortedMap<String, Map<Kind, Integer>> scripts = new TreeMap<>();

    RecordedCounts(Path file) throws IOException {
        this.file = file;
        Files.readAllLines(file).stream().skip(1).map(line -> line.split(" +")).forEach(fields -> {
            Map<Kind, Integer> counts = new EnumMap<>(Kind.class);
            KINDS.forEach(kind -> counts.put(kind, Integer.valueOf(fields[1 + KINDS.indexOf(kind)])));
            scripts.put(fields[0], counts);
        });
    }

    /**
     * Returns where one script's findings depart from the table, with the statements of that kind. There may be fewer
     * failed and wrong ones than recorded, since the shards can happen to answer in the order of one Postgres.
     */
    List<String> surprises(String script, Tally tally) {
        if (!scripts.containsKey(script)) {
            return List.of(script + " is not in " + file);
        }
        List<String> surprises = new ArrayList<>();
        scripts.get(script).forEach((kind, recorded) -> {
            List<Finding> found = tally.of(kind);
            boolean isCeiling = kind == Kind.FAILED || kind == Kind.WRONG;
            if (isCeiling ? found.size() > recorded : found.size() != recorded) {
                surprises.add("%s has %d %s and not %d:%n%s"
                        .formatted(
                                script,
                                found.size(),
                                kind,
                                recorded,
                                found.stream().map(Finding::toString).collect(Collectors.joining("\n"))));
            }
        });
        return surprises;
    }

    /** Replaces one script's line in the file. */
    void record(String script, Tally tally) throws IOException {
        scripts.put(
                script,
                KINDS.stream()
                        .collect(Collectors.toMap(
                                kind -> kind, kind -> tally.of(kind).size())));
        List<String> lines = new ArrayList<>();
        lines.add(line(
                "script",
                KINDS.stream().map(kind -> kind.name().toLowerCase(Locale.ROOT)).toList()));
        scripts.forEach((name, counts) ->
                lines.add(line(name, KINDS.stream().map(counts::get).toList())));
        Files.write(file, lines);
    }

    private static String line(String script, List<?> cells) {
        return cells.stream().map("%15s"::formatted).collect(Collectors.joining("", "%-24s".formatted(script), ""));
    }
}
