package dev.neki.conformance.project;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableList;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** The main sources of the published modules, parsed once. */
record Sources(List<CompilationUnitTree> units, Trees trees) {
    static final Path ROOT = Path.of("..");
    static final Sources JAVA = parse();

    /** Returns the files under the published modules' {@code src/main} whose names end so, sorted. */
    static List<Path> files(String suffix) {
        return Stream.of(
                        "parser",
                        "pgwire",
                        "topology",
                        "eval",
                        "planner",
                        "sidecar",
                        "server/coordinator",
                        "server/engine",
                        "server/plpgsql",
                        "server/frontend",
                        "server/workflows",
                        "server/connectors",
                        "server/app")
                .flatMap(module -> under(ROOT.resolve("neki-" + module + "/src/main"), suffix).stream())
                .toList();
    }

    static List<Path> under(Path directory, String suffix) {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> file.toString().endsWith(suffix))
                    .sorted()
                    .toList();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static Sources parse() {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, UTF_8)) {
            JavacTask task = (JavacTask) compiler.getTask(
                    null, files, null, List.of("-proc:none"), null, files.getJavaFileObjectsFromPaths(files(".java")));
            return new Sources(ImmutableList.copyOf(task.parse()), Trees.instance(task));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
