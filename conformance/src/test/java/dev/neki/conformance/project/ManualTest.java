package dev.neki.conformance.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.partitioningBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.Parser;
import dev.neki.server.cli.Main;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the README and the manual show can be typed in as it stands, and their links lead somewhere. */
class ManualTest {
    private static final Path README = Sources.ROOT.resolve("README.md");
    private static final List<Path> PAGES = Sources.under(Sources.ROOT.resolve("docs"), ".md");

    @Test
    void theReadmeLinksEveryPage() {
        assertThat(PAGES).allSatisfy(page -> assertThat(links(README)).contains("docs/" + page.getFileName()));
    }

    @Test
    void linksLeadToFilesAndHeadings() {
        List<String> broken = Stream.concat(Stream.of(README), PAGES.stream())
                .flatMap(page -> links(page).stream()
                        .filter(link -> !link.contains("://") && !leadsSomewhere(page, link))
                        .map(link -> page.getFileName() + ": " + link))
                .toList();
        assertThat(broken).isEmpty();
    }

    /** The script {@code .ci/run} also runs the demo. */
    @Test
    void theReadmesCommandsAreValid() {
        List<MatchResult> commands = matches("(?m)^\\./neki ([^#\\n]*)", String.join("", blocks(README, "sh")));
        assertThat(commands).isNotEmpty();
        commands.forEach(
                command -> Main.commandLine().parseArgs(command.group(1).strip().split(" +", -1)));
    }

    @Test
    void theReadmesSqlRuns() {
        String sql = String.join("", blocks(README, "sql"));
        assertThat(sql).isNotBlank();
        try (WireClient client = WireClient.connect(SharedCluster.BY_ID.freshDatabase())) {
            Parser.parse(sql)
                    .forEach(statement -> client.query(statement.toSql()).orThrow());
        }
    }

    /** A snippet is imports and statements, and each of its comments {@code // prints: …} is a line of its output. */
    @ParameterizedTest
    @ValueSource(strings = {"README.md", "docs/embedding.md", "docs/parser.md"})
    void javaSnippetsRun(String page, @TempDir Path directory) throws Exception {
        List<String> snippets = blocks(Sources.ROOT.resolve(page), "java");
        assertThat(snippets).isNotEmpty();
        compile(snippets, directory);
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {directory.toUri().toURL()})) {
            for (int index = 0; index < snippets.size(); index++) {
                List<String> expected = matches("// prints: (.*)", snippets.get(index)).stream()
                        .map(comment -> comment.group(1))
                        .toList();
                assertThat(output(loader.loadClass("Snippet" + index)).lines()).containsSubsequence(expected);
            }
        }
    }

    private static void compile(List<String> snippets, Path directory) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-cp", System.getProperty("java.class.path")));
        for (int index = 0; index < snippets.size(); index++) {
            Map<Boolean, String> parts = snippets.get(index)
                    .lines()
                    .collect(partitioningBy(line -> line.startsWith("import "), joining("\n")));
            String source = "%s\npublic class Snippet%d { public static void run() throws Exception {\n%s\n} }"
                    .formatted(parts.get(true), index, parts.get(false));
            arguments.add(Files.writeString(directory.resolve("Snippet" + index + ".java"), source)
                    .toString());
        }
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments.toArray(String[]::new));
        assertThat(status).as(errors.toString(UTF_8)).isZero();
    }

    private static String output(Class<?> snippet) throws ReflectiveOperationException {
        PrintStream original = System.out;
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        System.setOut(new PrintStream(output, true, UTF_8));
        try {
            snippet.getMethod("run").invoke(null);
        } finally {
            System.setOut(original);
        }
        return output.toString(UTF_8);
    }

    private static boolean leadsSomewhere(Path page, String link) {
        String[] parts = link.split("#", 2);
        Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        return Files.exists(target) && (parts.length == 1 || anchors(target).contains(parts[1]));
    }

    private static List<String> anchors(Path page) {
        return matches("(?m)^#+ (.*)", Sources.read(page)).stream()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static List<String> links(Path page) {
        String prose = Sources.read(page).replaceAll("(?s)```.*?```", "");
        return matches("]\\(([^) ]+)\\)", prose).stream()
                .map(link -> link.group(1))
                .toList();
    }

    private static List<String> blocks(Path page, String language) {
        return matches("(?s)```" + language + "\\n(.*?)```", Sources.read(page)).stream()
                .map(block -> block.group(1))
                .toList();
    }

    private static List<MatchResult> matches(String regex, String text) {
        return Pattern.compile(regex).matcher(text).results().toList();
    }
}
