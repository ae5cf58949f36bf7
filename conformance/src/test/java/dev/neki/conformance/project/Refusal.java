package dev.neki.conformance.project;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An error with SQLSTATE 0A000 that the sources can raise.
 *
 * @param origin the package and file that raise it, such as {@code server/engine/copy/CopyRunner.java}
 */
record Refusal(String origin, String message, String hint) {
    private static final Set<String> FACTORIES = Set.of(
            "RefusalException",
            "PostgresException.unsupported",
            "BindException.refusal",
            "EvalException.refused",
            "ConnectorException.unsupported");
    private static final Pattern SQL_STATE = Pattern.compile("(\\w+\\.)?(FEATURE_)?NOT_SUPPORTED|\"0A000\"");
    /** The parser and the evaluator's functions use that state only where Postgres does. */
    private static final Pattern AS_POSTGRES = Pattern.compile("(parser|eval/function)/.*");

    private static final Pattern RAISE = Pattern.compile("(?s)RAISE feature_not_supported USING\\s+"
            + "MESSAGE = [^']*'((?:[^']|'')*)'(?:[^;]*?HINT = [^']*'((?:[^']|'')*)')?");

    /** Finds all of them, in Java and in the routines of the schema {@code __neki}. */
    static Stream<Refusal> all() {
        return Stream.concat(
                        Sources.JAVA.units().stream().flatMap(Refusal::in),
                        Sources.files(".sql").stream().flatMap(Refusal::in))
                .filter(refusal -> !AS_POSTGRES.matcher(refusal.origin()).matches())
                // These pass on what has been raised elsewhere.
                .filter(refusal -> !(refusal.message() + refusal.hint()).matches(Wording.UNKNOWN + "+"));
    }

    /** Whether one Postgres raises it too. Each refusal of the router's has a hint, and of these only one has. */
    boolean isPostgresOwn() {
        return hint.isEmpty() || message.startsWith("EXECUTE of SELECT ... INTO");
    }

    private static Stream<Refusal> in(Path script) {
        return RAISE.matcher(Sources.read(script))
                .results()
                .map(raise -> new Refusal(
                        origin(script.toString()),
                        unquote(raise.group(1)),
                        raise.group(2) == null ? "" : unquote(raise.group(2))));
    }

    private static String unquote(String format) {
        return format.replace("''", "'").replaceAll("%[sIL]", Wording.UNKNOWN);
    }

    private static Stream<Refusal> in(CompilationUnitTree unit) {
        return Wording.find(new TreePath(unit), ExpressionTree.class).stream()
                .flatMap(place -> switch (place.getLeaf()) {
                    case NewClassTree creation -> at(place, creation.getIdentifier(), creation.getArguments());
                    case MethodInvocationTree call -> at(place, call.getMethodSelect(), call.getArguments());
                    default -> Stream.empty();
                });
    }

    private static Stream<Refusal> at(TreePath place, Tree callee, List<? extends Tree> arguments) {
        if (arguments.size() < 2) {
            return Stream.empty();
        }
        if (FACTORIES.contains(callee.toString())) {
            return worded(place, arguments.getFirst(), Optional.of(arguments.getLast()));
        }
        return SQL_STATE.matcher(arguments.getFirst().toString()).matches()
                ? worded(place, arguments.get(1), chainedHint(place))
                : Stream.empty();
    }

    private static Optional<Tree> chainedHint(TreePath call) {
        TreePath next = call.getParentPath().getParentPath();
        if (call.getParentPath().getLeaf() instanceof MemberSelectTree method
                && next.getLeaf() instanceof MethodInvocationTree chained) {
            return method.getIdentifier().contentEquals("withHint")
                    ? Optional.of(chained.getArguments().getFirst())
                    : chainedHint(next);
        }
        return Optional.empty();
    }

    private static Stream<Refusal> worded(TreePath place, Tree message, Optional<Tree> hint) {
        String origin = origin(place.getCompilationUnit().getSourceFile().getName());
        return Wording.at(place).stream().flatMap(wording -> {
            String hints =
                    hint.map(tree -> String.join(" Or: ", wording.texts(tree))).orElse("");
            return wording.texts(message).stream().map(text -> new Refusal(origin, text, hints));
        });
    }

    private static String origin(String file) {
        return file.replaceFirst(".*/dev/neki/", "");
    }
}
