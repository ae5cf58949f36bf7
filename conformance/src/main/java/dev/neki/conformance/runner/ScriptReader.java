package dev.neki.conformance.runner;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.pgwire.Values;
import dev.neki.server.config.TextFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the script format, which docs/conformance.md describes. */
final class ScriptReader {
    private static final Pattern STATEMENT_END = Pattern.compile("(.*?;)(?: -- (generate|[\\[\"].*)|\\s*--.*)?\\s*");
    private static final Pattern DIRECTIVE = Pattern.compile("-- (#|setup:|after:|read-only$)\\s*(.*)");
    private static final Pattern UNFINISHED = Pattern.compile("unterminated |syntax error at end of input");
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Path file;
    private final List<Case> cases = new ArrayList<>();
    private final List<Request> requests = new ArrayList<>();
    private final StringBuilder statement = new StringBuilder();
    private List<Request> setup = List.of();
    private List<Request> after = List.of();
    private boolean readOnly;
    private String group = "cases";
    private int lineNumber;
    private int caseLine;

    private ScriptReader(Path file) {
        this.file = file;
    }

    static Script read(Path file) {
        ScriptReader reader = new ScriptReader(file);
        reader.readLines(true);
        return new Script(reader.setup, reader.after, reader.readOnly, List.copyOf(reader.cases));
    }

    private void readLines(boolean withDirectives) {
        for (String line : TextFile.read(file).lines().toList()) {
            lineNumber++;
            Matcher directive = DIRECTIVE.matcher(line);
            if (!statement.isEmpty() || !(line.isBlank() || line.startsWith("--"))) {
                readSql(line);
            } else if (line.isBlank()) {
                endCase();
            } else if (withDirectives && directive.matches()) {
                endCase();
                apply(directive.group(1), directive.group(2).strip());
            }
        }
        if (!statement.isEmpty()) {
            throw invalid("the last statement has no semicolon");
        }
        endCase();
    }

    private void apply(String directive, String argument) {
        switch (directive) {
            case "setup:" -> setup = include(argument);
            case "after:" -> after = include(argument);
            case "read-only" -> readOnly = true;
            default -> group = argument;
        }
    }

    private List<Request> include(String name) {
        ScriptReader reader = new ScriptReader(file.resolveSibling(name));
        reader.readLines(false);
        return reader.cases.stream().flatMap(each -> each.requests().stream()).toList();
    }

    private void readSql(String line) {
        if (requests.isEmpty() && statement.isEmpty()) {
            caseLine = lineNumber;
        }
        Matcher end = STATEMENT_END.matcher(line);
        if (!end.matches() || goesOn(statement + end.group(1))) {
            statement.append(line).append('\n');
            return;
        }
        String sql = statement + end.group(1);
        statement.setLength(0);
        Request request = end.group(2) == null ? new Request.Simple(sql, "") : annotated(sql, end.group(2));
        requests.add(request);
        if (readOnly) {
            if (request instanceof Request.Extended extended) {
                requests.add(new Request.Extended(sql, extended.parameters(), true));
            } else if (request instanceof Request.Simple) {
                requests.add(new Request.Extended(sql, Values.ofText(), false));
                requests.add(new Request.Extended(sql, Values.ofText(), true));
            }
            endCase();
        }
    }

    /** Whether the last semicolon stands inside a string, a block comment or a routine's body. */
    private static boolean goesOn(String sql) {
        try {
            Parser.parse(sql);
            return false;
        } catch (SqlSyntaxException invalid) {
            return UNFINISHED.matcher(String.valueOf(invalid.getMessage())).lookingAt();
        }
    }

    private Request annotated(String sql, String annotation) {
        if (annotation.equals("generate")) {
            return new Request.Generate(sql);
        }
        JsonNode json;
        try {
            json = JSON.readTree(annotation);
        } catch (JsonProcessingException malformed) {
            throw invalid("what follows the statement is not JSON: " + malformed.getOriginalMessage());
        }
        if (json.isTextual()) {
            return new Request.Simple(sql, json.textValue());
        }
        String[] parameters = json.valueStream()
                .map(value -> value.isNull() ? null : value.asText())
                .toArray(String[]::new);
        return new Request.Extended(sql, Values.ofText(parameters), false);
    }

    private void endCase() {
        if (!requests.isEmpty()) {
            cases.add(new Case(group, caseLine, List.copyOf(requests)));
            requests.clear();
        }
    }

    private IllegalArgumentException invalid(String cause) {
        return new IllegalArgumentException(file + ", line " + lineNumber + ": " + cause);
    }
}
