package dev.neki.conformance.replay;

import dev.neki.conformance.replay.Finding.Kind;
import dev.neki.server.cli.CommandLines;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The replay as a command, which prints each difference as it goes. */
@Command(name = "replay", description = "Replays a corpus on a router and on plain Postgres, all of which it starts.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
public final class ReplayCommand implements Callable<Integer> {
    @Parameters(paramLabel = "CORPUS", description = "JSON Lines with the fields file and sql.")
    private Path corpus;

    @Option(names = "--shards", defaultValue = "1", description = "With more than one, every table is sharded.")
    private int shards;

    @Option(names = "--files", paramLabel = "REGEX", defaultValue = ".*", description = "The scripts to play.")
    private Pattern files;

    @Option(names = "--interpret", description = "Has the router interpret even the code that a shard could run.")
    private boolean interprets;

    public static void main(String[] arguments) {
        System.exit(CommandLines.of(new ReplayCommand()).execute(arguments));
    }

    @Override
    public Integer call() {
        Corpus scripts = Corpus.read(corpus);
        try (Replay replay = new Replay(shards, interprets)) {
            Tally tally = replay.play(scripts, files, ReplayCommand::print);
            System.out.print(tally.summary());
            return tally.of(Kind.WRONG, Kind.FAILED).isEmpty() ? 0 : 1;
        }
    }

    private static void print(List<Finding> findings) {
        findings.stream().filter(finding -> !finding.detail().isEmpty()).forEach(System.out::println);
    }
}
