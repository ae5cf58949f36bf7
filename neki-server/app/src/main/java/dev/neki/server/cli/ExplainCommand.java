package dev.neki.server.cli;

import dev.neki.parser.Parser;
import dev.neki.parser.SourceStatement;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.server.config.TopologyFile;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.plan.StatementPlanner;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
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
    @Mixin
    SchemaFiles schema;

    @Mixin
    PlaceholderOption placeholders;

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
        Catalog catalog = schema.read();
        Topology placements = TopologyFile.read(topology);
        requireKnownDatabase(catalog.database().name(), placements);
        Schema database = new Schema(catalog.database().name(), 0, 0, catalog, placements, 0, false);
        Explanation plan;
        try {
            List<SourceStatement> statements = Parser.split(placeholders.numbered(sql), true);
            if (statements.size() != 1) {
                throw new StartupException(
                        "a plan is for one statement, and this text has " + statements.size() + ". Plan each in turn.");
            }
            Planner.of(catalog, placements).check(statements.getFirst().statement(), PlanOptions.DEFAULT);
            plan = new StatementPlanner(PlanningContext.ofNewSession(database))
                    .plan(
                            statements.getFirst().statement(),
                            statements.getFirst().text())
                    .explanation();
        } catch (RefusalException refusal) {
            throw new StartupException(refusal.getMessage() + ". " + refusal.hint());
        } catch (BindException invalid) {
            throw new StartupException(String.valueOf(invalid.getMessage()));
        }
        command.commandLine().getOut().println(json ? plan.toJson() : String.join("\n", plan.lines()));
    }

    /** In a database that the topology does not mention, every statement would seem to need one shard. */
    private void requireKnownDatabase(String name, Topology placements) {
        Set<String> declared = placements.declaredTables().stream()
                .map(TableName::database)
                .collect(Collectors.toCollection(TreeSet::new));
        if (schema.database == null && !declared.isEmpty() && !declared.contains(name)) {
            throw new StartupException(topology + " places no table of the database \"" + name + "\", but of "
                    + String.join(", ", declared) + ". Name the schema's database with --database.");
        }
    }
}
