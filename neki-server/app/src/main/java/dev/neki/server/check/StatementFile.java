package dev.neki.server.check;

import dev.neki.parser.script.Script;
import dev.neki.server.config.TextFile;
import dev.neki.server.workflows.advice.RecordedStatement;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads an application's statements from a script. One that stands there several times counts as that many calls. */
public final class StatementFile {
    private StatementFile() {}

    /** Returns the statements, as a role's. One that does not parse is among them, so that the report tells of it. */
    public static List<RecordedStatement> read(Path file, String role) {
        return Script.parse(TextFile.read(file)).items().stream()
                .flatMap(item -> switch (item) {
                    case Script.Sql sql -> Stream.of(sql.text());
                    case Script.Invalid invalid -> Stream.of(invalid.text());
                    case Script.MetaCommand command -> Stream.<String>empty();
                    case Script.CopyData data -> Stream.<String>empty();
                })
                .collect(Collectors.groupingBy(String::strip, LinkedHashMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .map(statement -> new RecordedStatement(statement.getKey(), role, statement.getValue(), 0))
                .toList();
    }
}
