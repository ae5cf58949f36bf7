package dev.neki.planner.schema;

import dev.neki.parser.script.Script;
import dev.neki.planner.plan.BindException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the scripts that psql's {@code \i} and {@code \ir} name.
 *
 * @param files gives the text at a path, or null if there is no such file
 */
record Includes(Function<String, @Nullable String> files) {
    private static final Set<String> FROM_WORKING_DIRECTORY = Set.of("i", "include");
    private static final Set<String> FROM_SCRIPT = Set.of("ir", "include_relative");

    /** A script and its path. */
    record File(String path, String text) {}

    static boolean includes(Script.MetaCommand command) {
        return FROM_WORKING_DIRECTORY.contains(command.name()) || FROM_SCRIPT.contains(command.name());
    }

    /**
     * Returns the script that a command names. What {@code \i} does not find from the working directory is looked for beside the outermost
     * script, since psql must then have been started there.
     *
     * @param open the paths of the scripts that are running, outermost first
     */
    File find(Script.MetaCommand command, List<String> open) {
        String name = command.arguments().strip().replaceFirst(";$", "").replaceFirst("^'(.*)'$", "$1");
        List<String> besides = FROM_SCRIPT.contains(command.name())
                ? List.of(open.isEmpty() ? "" : open.getLast())
                : List.of("", open.isEmpty() ? "" : open.getFirst());
        for (String script : besides) {
            String path =
                    normalize(name.startsWith("/") ? name : script.substring(0, script.lastIndexOf('/') + 1) + name);
            String text = files.apply(path);
            if (text != null && open.contains(path)) {
                throw new BindException(BindException.TOO_COMPLEX, path + " includes itself");
            }
            if (text != null) {
                return new File(path, text);
            }
        }
        throw new BindException(
                BindException.UNDEFINED_FILE,
                "cannot follow \\" + command.name() + ": there is no file " + name,
                "Load the script by its path, from the directory in which psql would run it.");
    }

    /** Returns the paths of all that a script includes, at any depth. */
    Stream<String> includedBy(String text, List<String> open) {
        return Script.parse(text).items().stream()
                .flatMap(item -> item instanceof Script.MetaCommand command && includes(command)
                        ? Stream.of(find(command, open))
                        : Stream.empty())
                .flatMap(file -> Stream.concat(Stream.of(file.path()), includedBy(file.text(), inside(open, file))));
    }

    static List<String> inside(List<String> open, File file) {
        return Stream.concat(open.stream(), Stream.of(file.path())).toList();
    }

    private static String normalize(String path) {
        Deque<String> parts = new ArrayDeque<>();
        for (String part : path.split("/", -1)) {
            if (part.equals("..") && !parts.isEmpty() && !parts.getLast().equals("..")) {
                parts.removeLast();
            } else if (!part.equals(".") && !part.isEmpty()) {
                parts.add(part);
            }
        }
        return (path.startsWith("/") ? "/" : "") + String.join("/", parts);
    }
}
