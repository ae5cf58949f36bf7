package dev.neki.server.cli;

import dev.neki.server.check.CheckReport;
import dev.neki.server.check.CheckedDatabase;
import dev.neki.server.check.Page;
import dev.neki.server.check.StatementFile;
import dev.neki.server.check.Summary;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.TopologyFile;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.workflows.advice.Survey;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Proposes or judges a topology for a database, which it only reads. */
@Command(
        name = "check",
        description = "Tells what sharding would mean for a database, and proposes a topology. It changes nothing.")
@SuppressWarnings("NullAway.Init") // Picocli fills the required fields in.
final class CheckCommand implements Callable<Integer> {
    private static final int DEFAULT_SHARDS = 4;

    @Parameters(paramLabel = "URL", description = "The postgresql:// URL of a plain Postgres or of a router.")
    String url;

    @Option(names = "--topology", paramLabel = "FILE", description = "Judges this topology, and proposes none.")
    @Nullable
    Path topology;

    @Option(names = "--propose", paramLabel = "FILE", description = "Writes the proposed topology here.")
    @Nullable
    Path proposal;

    @Option(
            names = "--shards",
            paramLabel = "N",
            description = "Proposes a topology with this many shards (default: a router's, or 4).")
    @Nullable
    Integer shards;

    @Option(
            names = "--statements",
            paramLabel = "FILE",
            description = "A script of the application's statements, in place of the recorded ones.")
    @Nullable
    Path statements;

    @Option(names = "--html", paramLabel = "FILE", description = "Writes the whole report here, as one page.")
    @Nullable
    Path html;

    @Spec
    CommandSpec command;

    @Override
    public Integer call() throws SQLException, IOException {
        if (topology != null && (proposal != null || shards != null)) {
            throw new ParameterException(command.commandLine(), "--topology goes with neither --propose nor --shards");
        }
        if (shards != null && (shards < 2 || shards > Topology.MAX_SHARDS)) {
            throw new ParameterException(command.commandLine(), "--shards must be from 2 to " + Topology.MAX_SHARDS);
        }
        Topology given = topology == null ? null : TopologyFile.read(topology);
        CheckReport report;
        try (Connection connection = connect()) {
            report = check(new CheckedDatabase(connection), given);
        } catch (IllegalStateException failure) {
            if (failure.getCause() instanceof SQLException cause) {
                throw cause;
            }
            throw failure;
        }
        PrintWriter out = command.commandLine().getOut();
        Summary.of(report).forEach(out::println);
        if (proposal != null) {
            write(proposal, report.assessment().topology().toJson() + "\n");
        }
        if (html != null) {
            write(html, Page.of(report));
        } else {
            out.println("\n--html FILE writes the whole report"
                    + (report.isProposal() && proposal == null ? ", and --propose FILE the topology." : "."));
        }
        out.flush();
        return 0;
    }

    private Connection connect() throws SQLException {
        try {
            return ServerUrl.parse(url).connect();
        } catch (IllegalArgumentException malformed) {
            throw new StartupException(String.valueOf(malformed.getMessage()));
        }
    }

    private CheckReport check(CheckedDatabase database, @Nullable Topology given) throws SQLException {
        Survey survey = database.survey(
                statements == null ? database.recordedStatements() : StatementFile.read(statements, database.role()));
        List<String> gaps = database.gaps();
        if (given != null) {
            return CheckReport.judging(survey, given, gaps);
        }
        Optional<Topology> inUse =
                database.topology().filter(own -> own.shards().size() > 1 && shards == null);
        if (inUse.isPresent() && proposal == null && survey.isSpreadBy(inUse.get())) {
            return CheckReport.judging(survey, inUse.get(), gaps);
        }
        return CheckReport.proposing(
                survey, inUse.orElseGet(() -> Topology.ofShards(shards == null ? DEFAULT_SHARDS : shards)), gaps);
    }

    private static void write(Path file, String text) {
        try {
            Files.writeString(file, text);
        } catch (IOException failure) {
            throw new StartupException("cannot write " + file + ": " + JsonFile.reason(failure), failure);
        }
    }
}
