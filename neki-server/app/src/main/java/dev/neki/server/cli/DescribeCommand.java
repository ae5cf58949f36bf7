package dev.neki.server.cli;

import dev.neki.planner.analysis.Analysis;
import dev.neki.planner.analysis.Analyzer;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.server.embedded.StartupException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Analyzes one statement from a schema's files, with no database. */
@Command(
        name = "describe",
        description = "Shows what a statement reads, writes, takes and returns, from a schema, with no database.")
@SuppressWarnings("NullAway.Init") // Picocli fills the required fields in.
final class DescribeCommand implements Runnable {
    @Mixin
    SchemaFiles schema;

    @Mixin
    PlaceholderOption placeholders;

    @Option(
            names = "--search-path",
            paramLabel = "SCHEMA",
            split = "\\s*,\\s*",
            splitSynopsisLabel = ",",
            description = "The schemas in which names are found (default: public).")
    List<String> searchPath = PlanOptions.DEFAULT.searchPath();

    @Option(names = "--json", description = "Prints JSON in place of text.")
    boolean json;

    @Parameters(paramLabel = "SQL", description = "One query, write, COPY, TRUNCATE or CREATE TABLE AS.")
    String sql;

    @Spec
    CommandSpec command;

    @Override
    public void run() {
        Analysis analysis;
        try {
            analysis = Analyzer.of(schema.read()).withSearchPath(searchPath).analyze(placeholders.numbered(sql));
        } catch (BindException invalid) {
            throw new StartupException(invalid.getMessage() + (invalid.hint() == null ? "" : ". " + invalid.hint()));
        }
        command.commandLine().getOut().println(json ? analysis.toJson() : analysis.toText());
    }
}
