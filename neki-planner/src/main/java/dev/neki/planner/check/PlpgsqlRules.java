package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DATATYPE_MISMATCH;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Iteration;
import dev.neki.parser.plpgsql.Step;
import dev.neki.parser.plpgsql.Target;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.catalog.PgFunction;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the errors that Postgres finds when it compiles PL/pgSQL: unknown variables and types, and a misplaced RETURN, RAISE or EXIT.
 * The names in its SQL are looked up only when it runs.
 *
 * @param routine null for a DO block
 */
public record PlpgsqlRules(Binder binder, @Nullable PgFunction routine) {
    private static final Pattern PREDEFINED = Pattern.compile("found|new|old|tg_\\w+|sqlstate|sqlerrm|\\$\\d+");

    /** Throws {@code BindException} with Postgres's SQLSTATE, or the parser's exception. */
    public void check(String code) {
        Body body = Plpgsql.parse(code);
        CursorRules.check(body);
        Predicate<String> isVariable = PREDEFINED.asMatchPredicate().or(names(body)::contains);
        // Types are not looked up for a routine that may set a search path of its own.
        boolean usualPath = routine == null || routine.config().isEmpty();
        Trees.walk(body, node -> {
            switch (node) {
                case Target target ->
                    rejectIf(
                            !isVariable.test(target.name().getFirst()),
                            SYNTAX_ERROR,
                            "\"%s\" is not a known variable",
                            target.name().getFirst());
                case Declaration.NamedType named
                when !named.type().columnType() && usualPath -> binder.type(named.type(), null);
                case Declaration.CopiedType copied
                when usualPath && !isVariable.test(copied.source().getFirst()) -> check(copied);
                case Step.Raise raise
                when raise.format() != null -> {
                    long wanted = raise.format()
                            .replace("%%", "")
                            .chars()
                            .filter(letter -> letter == '%')
                            .count();
                    rejectIf(
                            wanted != raise.arguments().size(),
                            SYNTAX_ERROR,
                            "too %s parameters specified for RAISE",
                            wanted > raise.arguments().size() ? "few" : "many");
                }
                case Step.Return step -> check(step);
                case Step.ReturnQuery step ->
                    rejectIf(!returnsSet(), DATATYPE_MISMATCH, "cannot use RETURN QUERY in a non-SETOF function");
                default -> {}
            }
            return !(node instanceof Embedded);
        });
        Trees.walk(body, node -> {
            rejectIf(
                    node instanceof Step.Exit exit && exit.label() == null,
                    SYNTAX_ERROR,
                    "EXIT or CONTINUE cannot be used outside a loop");
            return !(node instanceof Step.Loop);
        });
    }

    private void check(Declaration.CopiedType type) {
        CatalogNames names = new CatalogNames(binder.catalog(), binder.searchPath());
        List<String> parts = type.source();
        if (type.row()) {
            names.relation(new QualifiedName(parts));
        } else if (parts.size() > 1) {
            CatalogNames.column(names.relation(new QualifiedName(parts.subList(0, parts.size() - 1))), parts.getLast());
        }
    }

    private void check(Step.Return step) {
        boolean hasOutputs = routine != null && !routine.outputs().isEmpty();
        boolean isProcedure = routine != null && routine.kind() == PgFunction.Kind.PROCEDURE;
        String result = routine == null
                ? "void"
                : binder.catalog().type(routine.result()).name();
        boolean takesValue = !hasOutputs && (step.next() || !(returnsSet() || result.equals("void")));
        rejectIf(step.next() && !returnsSet(), DATATYPE_MISMATCH, "cannot use RETURN NEXT in a non-SETOF function");
        rejectIf(
                step.value() != null && !takesValue,
                isProcedure && !hasOutputs ? SYNTAX_ERROR : DATATYPE_MISMATCH,
                "RETURN cannot have a parameter in a routine that has OUT parameters, or returns void or a set");
        rejectIf(
                step.value() == null && takesValue && !result.equals("event_trigger"),
                SYNTAX_ERROR,
                "missing expression after RETURN");
    }

    private boolean returnsSet() {
        return routine != null && routine.returnsSet();
    }

    /** Returns all that may start the name of a variable, wherever in the code it is in scope. */
    private Set<String> names(Body body) {
        Set<@Nullable String> names = new HashSet<>();
        if (routine != null) {
            names.add(routine.name());
            routine.parameters().forEach(parameter -> names.add(parameter.name()));
        }
        Trees.walk(body, node -> {
            names.add(
                    switch (node) {
                        case Declaration declaration -> declaration.name();
                        case Step.Block block -> block.label();
                        case Step.Loop loop -> loop.label();
                        case Iteration.Range range -> range.variable();
                        case Iteration.OverCursor rows -> rows.variable();
                        default -> null;
                    });
            return true;
        });
        return names.stream().filter(Objects::nonNull).collect(Collectors.toSet());
    }
}
