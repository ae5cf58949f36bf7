package dev.neki.conformance.parser;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** The statements that the comparisons start from. */
final class Corpus {
    /** Names a JSON Lines file, gzipped if it ends in {@code .gz}, whose objects have a statement under {@code sql}. */
    static final String OUTSIDE_PROPERTY = "neki.corpus";

    private Corpus() {}

    /** Returns our own statements that Postgres accepts. */
    static List<String> valid() {
        return Stream.of("queries", "utility", "definitions")
                .flatMap(name -> lines(name).stream())
                .toList();
    }

    /** Returns our own statements and the outside ones. */
    static List<String> all() {
        return Stream.of(valid(), lines("errors"), outside())
                .flatMap(List::stream)
                .toList();
    }

    /** Returns those of them that the parser accepts. */
    static List<String> parsed() {
        return all().stream().filter(Corpus::parses).toList();
    }

    private static boolean parses(String sql) {
        try {
            return !Parser.parse(sql).isEmpty();
        } catch (SqlSyntaxException invalid) {
            return false;
        }
    }

    /** Returns the lines of a resource, other than blank ones and comments. */
    static List<String> lines(String name) {
        try (InputStream input = Objects.requireNonNull(Corpus.class.getResourceAsStream("/parser/" + name + ".sql"))) {
            return new String(input.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("--"))
                    .toList();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Returns the statements of the outside corpus; none if it is not named. */
    static List<String> outside() {
        return outsideLines().stream()
                .map(line -> line.required("sql").asText())
                .toList();
    }

    /** Returns the same in scripts, by the field {@code file}. */
    static Map<String, List<String>> outsideScripts() {
        return outsideLines().stream()
                .collect(groupingBy(
                        line -> line.path("file").asText(),
                        LinkedHashMap::new,
                        mapping(line -> line.required("sql").asText(), toList())));
    }

    private static List<JsonNode> outsideLines() {
        String name = System.getProperty(OUTSIDE_PROPERTY);
        if (name == null) {
            return List.of();
        }
        try (InputStream file = Files.newInputStream(Path.of(name));
                InputStream input = name.endsWith(".gz") ? new GZIPInputStream(file) : file) {
            return new ObjectMapper()
                    .readerFor(JsonNode.class)
                    .<JsonNode>readValues(input)
                    .readAll();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
