package dev.neki.planner;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.parser.Parser;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.QualifiedName;
import dev.neki.planner.catalog.TableStatistics;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Compares plans with the files in {@code src/test/resources/plans}; {@code -Dneki.regenerate=true} rewrites those.
 *
 * <p>A case is comment lines, one line of SQL, and the plan, up to an empty line. The comment {@code -- rows:
 * customers=10 orders=100} gives statistics, {@code -- with: CREATE ...} adds to the schema, and {@code -- in a
 * transaction} sets that option. With {@code -- unchecked}, the statement's errors are left to the shards, as in the router.
 *
 * <p>The folder {@code rules} has a file for each rule, named after its class. There a case starts with {@code -- Fires:}
 * or {@code -- Near miss:}, and {@code -- sign:} gives the text that the rule puts into a plan, with one space for
 * each run of white space. The plan must have it in
 * the first kind of case, and lack it in the second, so regenerating the files cannot hide that a rule has stopped
 * firing, or fires where it must not.
 */
class PlanFilesTest {
    private static final Path PLANS = Path.of("src/test/resources/plans");
    private static final Path SOURCES = Path.of("src/main/java/dev/neki/planner");
    private static final String FIRES = "-- Fires:";
    private static final String NEAR_MISS = "-- Near miss:";

    /** The classes of the package {@code rewrite} that only serve the rules. Every other one there is a rule. */
    private static final Set<String> NOT_RULES = Set.of(
            "AggregateFold",
            "Applies",
            "Bounds",
            "CallExtraction",
            "CommonTableDemand",
            "BatchedQuery",
            "Orders",
            "Conditions",
            "Guards",
            "Harmless",
            "Lifted",
            "NotNull",
            "PartialAggregates",
            "RowWise",
            "SideQueries",
            "Streams",
            "Uniqueness",
            "Windows",
            "Workspace",
            "package-info");

    /** The classes of other packages that choose between ways to run a statement. */
    private static final List<String> OTHER_RULES = List.of(
            "read/AdaptiveLookups",
            "read/BoundedStreams",
            "read/ForeignLowering",
            "read/JoinLowering",
            "read/KeyedCall",
            "read/Lowering",
            "read/PieceKeys",
            "read/ReadPlanner",
            "read/SettingReads",
            "route/GlobalPruning",
            "route/ShardPruning",
            "route/SpreadRules",
            "write/Changes",
            "write/Defaults",
            "write/MatchedRows",
            "write/MovePlanner",
            "write/Pushdown",
            "write/QualifyCtids",
            "write/RekeyedRows",
            "write/StageList");

    private static final Pattern TABLE_SIZE = Pattern.compile("(\\w+)=(\\d+)");

    static List<Path> files() throws IOException {
        try (Stream<Path> files = Files.walk(PLANS)) {
            return files.filter(Files::isRegularFile).sorted().toList();
        }
    }

    static List<String> rewrites() throws IOException {
        try (Stream<Path> files = Files.list(SOURCES.resolve("rewrite"))) {
            return files.map(file -> file.getFileName().toString().replace(".java", ""))
                    .filter(name -> !NOT_RULES.contains(name))
                    .map(name -> "rewrite/" + name)
                    .sorted()
                    .toList();
        }
    }

    static Stream<String> rules() throws IOException {
        return Stream.concat(rewrites().stream(), OTHER_RULES.stream());
    }

    @ParameterizedTest
    @MethodSource("rules")
    void eachRuleFiresInOneCaseAndNotInANearMiss(String rule) throws IOException {
        assertThat(SOURCES.resolve(rule + ".java")).exists();
        Path file = PLANS.resolve("rules").resolve(Path.of(rule).getFileName() + ".txt");
        assertThat(file).exists();
        List<String> cases =
                cases(Files.readString(file)).map(PlanFilesTest::replanned).toList();

        assertThat(cases).anyMatch(each -> each.startsWith(FIRES)).anyMatch(each -> each.startsWith(NEAR_MISS));
        List<String> shown = cases.stream()
                .filter(each -> each.startsWith(FIRES))
                .flatMap(each -> comments(each, "-- sign:"))
                .toList();
        for (String each : cases) {
            String plan = each.lines()
                    .dropWhile(line -> line.startsWith("--"))
                    .skip(1)
                    .collect(joining(" "))
                    .replaceAll(" +", " ");
            List<String> signs = comments(each, "-- sign:").toList();
            assertThat(signs).as(each).isNotEmpty().isSubsetOf(shown);
            if (each.startsWith(FIRES)) {
                assertThat(plan).as(each).contains(signs);
            } else {
                assertThat(each).startsWith(NEAR_MISS);
                assertThat(plan).as(each).doesNotContain(signs);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("rewrites")
    void eachRewriteShowsAPlanBeforeAndAfter(String rule) throws IOException {
        assertThat(Files.readString(SOURCES.resolve(rule + ".java"))).containsPattern("(?s)<pre>.*=(>|&gt;).*</pre>");
    }

    @ParameterizedTest
    @MethodSource("files")
    void plansAreAsRecorded(Path file) throws IOException {
        List<String> cases =
                cases(Files.readString(file)).map(PlanFilesTest::replanned).toList();
        String actual = String.join("\n\n", cases) + "\n";
        if (Boolean.getBoolean("neki.regenerate")) {
            Files.writeString(file, actual);
        }
        assertThat(actual).isEqualTo(Files.readString(file));
    }

    private static Stream<String> cases(String file) {
        return Pattern.compile("\n\n").splitAsStream(file.strip());
    }

    private static Stream<String> comments(String recorded, String label) {
        return recorded.lines()
                .filter(line -> line.startsWith(label))
                .map(line -> line.substring(label.length()).strip());
    }

    private static String replanned(String recorded) {
        List<String> lines = new ArrayList<>(
                recorded.lines().takeWhile(line -> line.startsWith("--")).toList());
        String sql = recorded.lines().toList().get(lines.size());
        PlanOptions options =
                lines.contains("-- in a transaction") ? PlanOptions.DEFAULT.withinTransaction() : PlanOptions.DEFAULT;
        Map<QualifiedName, TableStatistics> statistics = new HashMap<>();
        comments(recorded, "-- rows:")
                .flatMap(line -> TABLE_SIZE.matcher(line).results())
                .forEach(size -> statistics.put(
                        new QualifiedName("public", size.group(1)),
                        TableStatistics.ofRows(Double.parseDouble(size.group(2)))));
        // Every customer has orders, as far as there are enough of them.
        statistics.computeIfPresent(new QualifiedName("public", "orders"), (name, orders) -> {
            double customers = statistics
                    .getOrDefault(new QualifiedName("public", "customers"), orders)
                    .rows();
            return new TableStatistics(
                    orders.rows(), Map.of("customer_id", new TableStatistics.ColumnStatistics(customers, 0, 8)));
        });
        Catalog catalog = Shop.catalogWith(comments(recorded, "-- with:").collect(joining(";")));
        lines.add(sql);
        try {
            Planner planner = Planner.of(catalog.withStatistics(statistics), Shop.TOPOLOGY);
            Plan plan = comments(recorded, "-- unchecked").findAny().isPresent()
                    ? planner.plan(Parser.parse(sql).getFirst(), sql, options)
                    : planner.plan(sql, options);
            lines.add(plan.explain());
        } catch (RefusalException refusal) {
            lines.add("Refused: " + refusal.getMessage());
        }
        return String.join("\n", lines);
    }
}
