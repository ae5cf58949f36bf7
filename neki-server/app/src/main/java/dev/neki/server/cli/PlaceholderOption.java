package dev.neki.server.cli;

import dev.neki.parser.placeholder.Placeholders;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option by which a command takes a statement as an application has it, with {@code ?} or {@code :name}. */
final class PlaceholderOption {
    @Option(
            names = "--placeholders",
            paramLabel = "STYLE",
            description = "How parameters are written, if not as $1: question_marks or named.")
    @Nullable
    Placeholders style;

    /** Returns the text with {@code $1}, {@code $2} and so on. */
    String numbered(String sql) {
        return style == null ? sql : style.parse(sql).numberedSql();
    }
}
