package dev.neki.server.cli;

import dev.neki.parser.Parser;
import dev.neki.parser.SourceStatement;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.RefusalException;
import dev.neki.server.config.TextFile;
import dev.neki.server.config.TopologyFile;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.plan.StatementPlanner;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Plans one statement from files, with no database. */
@Command(
        name = "explain",
        description = "Shows the plan of a statement, from a schema and a topology, with no database.")
@SuppressWarnings("NullAway.Init") // Picocli fills the required fields in.
final class ExplainCommand implements Runnable {
    @Option(names = "--schema", paramLabel = "FILE", required = true, description = "The DDL of the database postgres.")
    Path schema;

    @Option(names = "--topology", paramLabel = "FILE", required = true, description = "The topology document.")
    Path topology;

    @Option(names = "--json", description = "Prints JSON in place of text.")
    boolean json;

    @Parameters(paramLabel = "SQL", description = "Any one statement: a query, a write, DDL, COPY or CALL.")
    String sql;

    @Spec
    CommandSpec command;

    @Override
    public void run() {
        Schema database = new Schema("postgres", 0, 0, catalog(), TopologyFile.read(topology), 0, false);
        Explanation plan;
        try {
            List<SourceStatement> statements = Parser.split(sql, true);
            if (statements.size() != 1) {
                throw new StartupException(
                        "a plan is for one statement, and this text has " + statements.size() + ". Plan each in turn.");
            }
            plan = new StatementPlanner(PlanningContext.ofNewSession(database))
                    .plan(
                            statements.getFirst().statement(),
                            statements.getFirst().text())
                    .explanation();
        } catch (RefusalException refusal) {
            throw new StartupException(refusal.getMessage() + ". " + refusal.hint());
        } catch (SqlSyntaxException | BindException invalid) {
            throw new StartupException(String.valueOf(invalid.getMessage()));
        }
        command.commandLine().getOut().println(json ? plan.toJson() : String.join("\n", plan.lines()));
    }

    private Catalog catalog() {
        try {
            return Catalog.fromDdl(TextFile.read(schema));
        } catch (SqlSyntaxException | BindException invalid) {
            throw new StartupException(schema + ": " + invalid.getMessage());
        }
    }
}
