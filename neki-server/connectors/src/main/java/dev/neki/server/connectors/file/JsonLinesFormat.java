package dev.neki.server.connectors.file;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.neki.server.connectors.BatchBuilder;
import dev.neki.server.connectors.Options;
import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.Cancellation;
import dev.neki.sidecar.connector.ColumnNames;
import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.ForeignColumn;
import dev.neki.sidecar.connector.Scan;
import dev.neki.sidecar.connector.TableDescription;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** One JSON object for each row. A member that is missing or null is NULL, and numbers keep all their digits. */
final class JsonLinesFormat implements FileFormat {
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    /** As many as a table can have. */
    private static final int MAX_COLUMNS = 1600;

    private final Charset encoding;
    private final TextValues spelling;
    private final List<ForeignColumn> declared;

    private interface Receiver {
        /** Takes an object and its line, and says whether it wants another. */
        boolean accept(JsonNode object, int line);
    }

    JsonLinesFormat(Options options, List<ForeignColumn> declared) {
        this.encoding = TextFile.encoding(options);
        this.spelling = new TextValues(options, false);
        this.declared = declared;
    }

    @Override
    public TableDescription describe(List<Path> files) throws IOException {
        Map<String, TypeGuess> guesses = new LinkedHashMap<>();
        Set<String> nested = new HashSet<>();
        int[] rows = {0};
        try (TextFile text = TextFile.open(files.getFirst(), encoding)) {
            each(files.getFirst(), text, (object, line) -> {
                for (Map.Entry<String, JsonNode> member : object.properties()) {
                    guess(guesses.computeIfAbsent(member.getKey(), name -> new TypeGuess(spelling)), member.getValue());
                    if (member.getValue().isContainerNode()) {
                        nested.add(member.getKey());
                    }
                }
                return ++rows[0] < TypeGuess.SAMPLE && guesses.size() <= MAX_COLUMNS;
            });
            if (guesses.isEmpty() && declared.isEmpty()) {
                throw TextFile.malformed(
                        files.getFirst(), "it has no members from which to infer columns", "Declare the columns.");
            }
            return new TableDescription(
                    guesses.entrySet().stream()
                            .map(guess -> ForeignColumn.of(
                                    guess.getKey(),
                                    nested.contains(guess.getKey())
                                            ? "jsonb"
                                            : guess.getValue().type()))
                            .toList(),
                    OptionalLong.of(text.extrapolate(rows[0], files)));
        }
    }

    private static void guess(TypeGuess guess, JsonNode value) {
        if (value.isTextual()) {
            guess.exclude(TypeGuess.Kind.BOOLEAN, TypeGuess.Kind.BIGINT, TypeGuess.Kind.NUMERIC);
        }
        if (value.isValueNode() && !value.isNull()) {
            guess.add(value.asText());
        }
    }

    @Override
    public Predicate<Condition> exactConditions(List<Path> files) {
        return condition -> false;
    }

    @Override
    public void read(Path file, Scan scan, BatchSink sink, Cancellation cancellation) throws IOException {
        List<Member> members = scan.columns().stream().map(Member::new).toList();
        long[] left = {scan.limit().orElse(Long.MAX_VALUE)};
        try (TextFile text = TextFile.open(file, encoding);
                BatchBuilder batch = new BatchBuilder(scan.columns(), index -> ArrowType.Utf8.INSTANCE, sink)) {
            each(file, text, (object, line) -> {
                if (left[0]-- == 0) {
                    return false;
                }
                for (int index = 0; index < members.size(); index++) {
                    try {
                        batch.set(index, members.get(index).value(object));
                    } catch (IllegalArgumentException unclear) {
                        throw TextFile.malformed(
                                file,
                                "line " + line + " has a value in column \"" + members.get(index).name + "\" that "
                                        + unclear.getMessage(),
                                null);
                    }
                }
                batch.endRow();
                return true;
            });
            batch.flush();
        }
    }

    private static void each(Path file, TextFile text, Receiver receiver) throws IOException {
        try (JsonParser parser = JSON.createParser(text).disable(JsonParser.Feature.AUTO_CLOSE_SOURCE)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                int line = parser.currentTokenLocation().getLineNr();
                if (token != JsonToken.START_OBJECT) {
                    throw TextFile.malformed(
                            file,
                            "line " + line + " is not a JSON object",
                            "Write one object on each line, with no array around them.");
                }
                text.endRecord();
                if (!receiver.accept(JSON.readTree(parser), line)) {
                    return;
                }
            }
        } catch (JsonProcessingException invalid) {
            String place = invalid.getLocation() == null
                    ? "it"
                    : "line " + invalid.getLocation().getLineNr();
            throw TextFile.malformed(file, place + " is not valid JSON: " + invalid.getOriginalMessage(), null);
        }
    }

    /** Finds a column's member in each object, under its own name or else one that is like it and no other column's. */
    private final class Member {
        private static final int MAX_REMEMBERED_NAMES = 10_000;

        private final String name;
        private final boolean isJson;
        private final UnaryOperator<String> rewrite;
        private final Map<String, Boolean> alike = new HashMap<>();

        Member(ForeignColumn column) {
            this.name = column.name();
            this.isJson = column.type().matches("jsonb?");
            this.rewrite = spelling.forType(column.type());
        }

        @Nullable
        String value(JsonNode object) {
            JsonNode value = object.has(name)
                    ? object.get(name)
                    : object.propertyStream()
                            .filter(member -> isAlike(member.getKey()))
                            .map(Map.Entry::getValue)
                            .findFirst()
                            .orElse(null);
            if (value == null || value.isNull()) {
                return null;
            }
            String text = isJson || value.isContainerNode() ? value.toString() : value.asText();
            if (text.codePoints().anyMatch(point -> Character.getType(point) == Character.SURROGATE)) {
                throw new IllegalArgumentException("holds half of a surrogate pair");
            }
            return rewrite.apply(text);
        }

        private boolean isAlike(String other) {
            if (alike.size() > MAX_REMEMBERED_NAMES) {
                alike.clear();
            }
            return alike.computeIfAbsent(
                    other,
                    unused -> ColumnNames.folded(other).equals(ColumnNames.folded(name))
                            && declared.stream()
                                    .noneMatch(column -> column.name().equals(other)));
        }
    }
}
