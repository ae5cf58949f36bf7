package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;

import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.plpgsql.CursorCall;
import dev.neki.parser.plpgsql.Declaration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Checks the arguments with which PL/pgSQL opens a cursor that it has declared. */
final class CursorRules {
    private CursorRules() {}

    /** A name that several blocks declare is passed over. */
    static void check(Body body) {
        Map<String, List<Declaration>> declared =
                Trees.findAll(body, Declaration.class).stream().collect(Collectors.groupingBy(Declaration::name));
        for (CursorCall call : Trees.findAll(body, CursorCall.class)) {
            List<Declaration> named = declared.getOrDefault(call.cursor().getLast(), List.of());
            if (named.size() == 1 && named.getFirst() instanceof Declaration.Cursor cursor) {
                check(call.arguments(), cursor);
            }
        }
    }

    private static void check(List<CursorCall.Argument> arguments, Declaration.Cursor cursor) {
        List<String> parameters =
                cursor.parameters().stream().map(Declaration::name).toList();
        rejectIf(
                arguments.size() != parameters.size(),
                SYNTAX_ERROR,
                "cursor \"%s\" takes %d arguments",
                cursor.name(),
                parameters.size());
        List<String> given = IntStream.range(0, arguments.size())
                .mapToObj(
                        index -> Objects.requireNonNullElse(arguments.get(index).name(), parameters.get(index)))
                .toList();
        given.forEach(name -> rejectIf(
                !parameters.contains(name),
                SYNTAX_ERROR,
                "cursor \"%s\" has no argument named \"%s\"",
                cursor.name(),
                name));
        Rejections.rejectRepeats(given, SYNTAX_ERROR, "value for parameter");
    }
}
