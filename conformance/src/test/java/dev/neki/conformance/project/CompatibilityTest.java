package dev.neki.conformance.project;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual lists exactly the refusals that the code has. {@code -Dneki.record-refusals=true} rewrites the list. */
class CompatibilityTest {
    private static final Path PAGE = Sources.ROOT.resolve("docs/compatibility.md");
    private static final String MARKER = "<!-- CompatibilityTest writes all that follows. -->\n";

    /** The page's sections. A refusal stands in the first whose pattern starts its origin, and Postgres's errors come last. */
    private enum Section {
        POSTGRES("Postgres's own errors", "(?!)"),
        FOREIGN("Foreign tables", "server/(engine/foreign|connectors)/|.*/Foreign(?!Key)"),
        COPY("COPY", "server/engine/copy/|.*/CopyPlanner"),
        ROUTINES(
                "Triggers, functions and DO blocks",
                "planner/footprint/|server/(engine/routine|plpgsql)/|.*/(Triggers|KeyedCall)\\."),
        CONSTRAINTS("Constraints", "server/engine/constraint/|planner/keys/"),
        WRITES("Writes", "planner/(plan/)?write/|server/engine/(write|sequence)/"),
        SCHEMA("Schema changes and placement", "server/engine/(ddl|admin|placement)/"),
        WITHOUT_DATABASE("Reading a schema and analyzing, without a database", "planner/(schema|analysis)/"),
        RESHARDING("Resharding", "server/workflows/(reshard|restorepoint|advice)/"),
        QUERIES("Queries", "planner/|eval/|server/engine/(query|explain)/"),
        SESSIONS("Sessions, transactions and the protocol", "");

        private final String title;
        private final String origins;

        Section(String title, String origins) {
            this.title = title;
            this.origins = origins;
        }

        static Section of(Refusal refusal) {
            if (refusal.isPostgresOwn()) {
                return POSTGRES;
            }
            return Stream.of(values())
                    .filter(section -> refusal.origin().matches("(" + section.origins + ").*"))
                    .findFirst()
                    .orElseThrow();
        }
    }

    @Test
    void thePageListsEveryRefusal() throws IOException {
        String page = Files.readString(PAGE);
        assertThat(page).contains(MARKER);
        String expected = page.substring(0, page.indexOf(MARKER)) + MARKER + tables();
        if (Boolean.getBoolean("neki.record-refusals")) {
            Files.writeString(PAGE, expected);
        }
        assertThat(Files.readAllLines(PAGE))
                .as("docs/compatibility.md, which -Dneki.record-refusals=true brings up to date")
                .containsExactlyElementsOf(expected.lines().toList());
    }

    private static String tables() {
        Map<String, Set<String>> rows = Refusal.all()
                .collect(groupingBy(
                        refusal -> Section.of(refusal).title,
                        () -> new TreeMap<>(Comparator.<String, Boolean>comparing(Section.POSTGRES.title::equals)
                                .thenComparing(Comparator.naturalOrder())),
                        mapping(CompatibilityTest::row, toCollection(TreeSet::new))));
        StringBuilder text = new StringBuilder();
        rows.forEach((title, lines) -> {
            text.append("\n### ").append(title).append("\n\n| Message | Hint |\n|---|---|\n");
            lines.forEach(text::append);
        });
        text.append("\n### Causes\n\n| Of | The message says |\n|---|---|\n");
        for (Cause cause : Cause.values()) {
            assertThat(cause.texts()).as(cause.title).isNotEmpty();
            cause.texts()
                    .forEach(each -> text.append("| ")
                            .append(cause.title)
                            .append(" | ")
                            .append(cell(each))
                            .append(" |\n"));
        }
        return text.toString();
    }

    private static String row(Refusal refusal) {
        return "| " + cell(refusal.message()) + " | " + cell(refusal.hint()) + " |\n";
    }

    private static String cell(String text) {
        return text.replaceAll(Wording.UNKNOWN + "+", Wording.UNKNOWN).replaceAll("[\\\\|*<]|__", "\\\\$0");
    }
}
