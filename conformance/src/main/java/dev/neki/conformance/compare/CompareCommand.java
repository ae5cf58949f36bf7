package dev.neki.conformance.compare;

import dev.neki.conformance.runner.Case;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Player;
import dev.neki.conformance.runner.Script;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.StartupException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Plays scripts on two servers, and reports where the first answers otherwise than the second. */
@Command(
        name = "compare",
        sortOptions = false,
        description = "Runs SQL scripts on two servers, and reports where their answers differ. "
                + "Writes in a script change both.",
        footer = "%nThe exit status is 0 only if every case is the same.")
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class CompareCommand implements Callable<Integer> {
    /** The launcher says where the scripts are. */
    private static final Path SHOP =
            Path.of(System.getenv().getOrDefault("NEKI_SHOP", "src/test/resources/scripts/shop"));

    private static final List<String> SHOP_SCRIPTS = List.of("reads.sql", "writes.sql", "session.sql");
    private static final String SHOP_WOULD_DROP = """
            SELECT FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_namespace n ON n.oid = d.refobjid
            WHERE d.refclassid = 'pg_catalog.pg_namespace'::pg_catalog.regclass AND n.nspname IN ('public', 'other')
            LIMIT 1""";

    @Parameters(
            index = "0",
            paramLabel = "TESTED",
            description = "A router, or any server: postgresql://user:password@host:port/database[?sslmode=MODE]")
    private Server tested;

    @Parameters(index = "1", paramLabel = "REFERENCE", description = "The Postgres whose answers count as right.")
    private Server reference;

    @Parameters(index = "2..*", paramLabel = "SCRIPT", description = "SQL files. A blank line ends a case.")
    private List<Path> files = List.of();

    @Option(names = "--shop", description = "Runs Neki's own scripts, in the schemas public and other.")
    private boolean shop;

    @Option(names = "--replace", description = "Lets --shop drop what those schemas hold, on both servers.")
    private boolean replace;

    @Option(names = "--only", paramLabel = "REGEX", description = "Only cases whose group and SQL match.")
    private Pattern only = Pattern.compile("");

    @Option(names = "--junit", paramLabel = "FILE", description = "Also writes the results as JUnit XML.")
    private @Nullable Path junit;

    @Spec
    private CommandSpec command;

    @Override
    public Integer call() {
        Map<Path, Script> scripts = readScripts();
        if (junit != null) {
            // A file that cannot be written shows now, and not after the run.
            JunitReport.write(junit, List.of());
        }
        List.of(tested, reference).forEach(this::checkServer);
        PrintWriter out = command.commandLine().getOut();
        List<Result> results = new ArrayList<>();
        scripts.forEach((file, script) -> play(file, script).forEach(result -> {
            results.add(result);
            Summary.printDifference(result, out);
        }));
        Summary.printTally(results, out);
        if (junit != null) {
            JunitReport.write(junit, results);
        }
        return results.stream().allMatch(Result::isSame) ? 0 : 1;
    }

    private Map<Path, Script> readScripts() {
        List<Path> all = new ArrayList<>(files);
        if (shop) {
            SHOP_SCRIPTS.forEach(name -> all.add(SHOP.resolve(name)));
        }
        if (all.isEmpty()) {
            throw new ParameterException(command.commandLine(), "give a SCRIPT, or --shop");
        }
        Map<Path, Script> scripts = new LinkedHashMap<>();
        try {
            all.forEach(file -> scripts.put(file, Script.read(file)));
        } catch (IllegalArgumentException malformed) {
            throw new StartupException(String.valueOf(malformed.getMessage()));
        }
        if (scripts.values().stream().flatMap(this::chosen).findAny().isEmpty()) {
            throw new StartupException("there is no case to run");
        }
        return scripts;
    }

    private void checkServer(Server server) {
        try (WireClient client = server.connect()) {
            if (shop
                    && !replace
                    && !client.query(SHOP_WOULD_DROP).orThrow().rows().isEmpty()) {
                throw new StartupException("--shop drops the schemas public and other, which are not empty on "
                        + server.endpoint() + "; use another database, or add --replace");
            }
        }
    }

    private Stream<Case> chosen(Script script) {
        return script.cases().stream().filter(each -> only.matcher(each.name()).find());
    }

    private Stream<Result> play(Path file, Script script) {
        Player expected = new Player(script, reference::connect);
        Player actual = new Player(script, tested::connect);
        return chosen(script).map(each -> {
            Player.Recording recording = expected.record(each);
            long start = System.nanoTime();
            Outcome outcome = actual.check(recording);
            return new Result(file, each, outcome, recording.firstError(), Duration.ofNanos(System.nanoTime() - start));
        });
    }
}
