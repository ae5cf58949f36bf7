package dev.neki.parser;

import dev.neki.parser.plpgsql.CursorCall;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Source;
import dev.neki.parser.plpgsql.Step;
import dev.neki.parser.plpgsql.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Parses the statements of PL/pgSQL that hold no others, up to their semicolon. */
final class PlpgsqlSteps {
    private final PlpgsqlTokens in;
    private final PlpgsqlDeclarations declarations;

    PlpgsqlSteps(PlpgsqlTokens in, PlpgsqlDeclarations declarations) {
        this.in = in;
        this.declarations = declarations;
    }

    /** A variable can have the name of most keywords, so the token after the first decides. */
    boolean atAssignment() {
        return in.atName() && in.is(in.peek(2), ":=", "=", "[", ".");
    }

    Step assignment() {
        Target target = in.target();
        in.expect(":=", "=");
        return new Step.Assign(target, in.valueOrNothing(in.until()));
    }

    Step step() {
        Token first = in.peek(1);
        if (!in.accept(
                "perform",
                "execute",
                "exit",
                "continue",
                "return",
                "raise",
                "assert",
                "get",
                "open",
                "fetch",
                "move",
                "close",
                "commit",
                "rollback",
                "null")) {
            return sql();
        }
        return switch (first.image) {
            case "perform" -> new Step.Perform(in.sql(PlpgsqlTokens.afterSelect(in.until(), first.start)));
            case "execute" -> execute();
            case "exit", "continue" ->
                new Step.Exit(
                        in.is(first, "continue"),
                        in.at(";", "when") ? null : in.name(),
                        in.accept("when") ? in.value() : null);
            case "return" ->
                in.accept("query")
                        ? new Step.ReturnQuery(in.rows(";"))
                        : new Step.Return(in.accept("next"), in.at(";") ? null : in.value());
            case "raise" -> raise();
            case "assert" -> new Step.Assert(in.value(","), in.accept(",") ? in.value() : null);
            case "get" -> diagnostics();
            case "open" -> open();
            case "fetch", "move" -> fetch(in.is(first, "move"));
            case "close" -> new Step.Close(in.dottedName());
            case "commit", "rollback" -> new Step.EndTransaction(in.is(first, "commit"), chain());
            default -> new Step.Nothing();
        };
    }

    /** Reads a statement of SQL and takes out its INTO, which can stand anywhere but is not that of INSERT or MERGE. */
    private Step sql() {
        List<Token> tokens = new ArrayList<>();
        boolean ownInto = in.at("import");
        boolean routine = in.at("create") && in.is(in.peek(in.is(in.peek(2), "or") ? 4 : 2), "function", "procedure");
        boolean strict = false;
        List<Target> into = List.of();
        Source.Span intoClause = null;
        int parentheses = 0;
        int blocks = 0;
        while (!in.at(";") || parentheses > 0 || blocks > 0) {
            if (!ownInto && in.at("into") && !in.is(in.grammar().token, "insert", "merge")) {
                if (!into.isEmpty()) {
                    throw in.grammar().errorNear("INTO specified more than once", in.peek(1));
                }
                int start = in.take().start;
                strict = in.accept("strict");
                into = in.targets();
                intoClause = new Source.Span(start, in.peek(1).start);
                continue;
            }
            parentheses += in.at("(") ? 1 : in.at(")") ? -1 : 0;
            if (routine && parentheses == 0) {
                blocks += in.at("begin", "case") ? 1 : in.at("end") ? -1 : 0;
            }
            tokens.add(in.take());
        }
        Embedded.Sql sql = in.sql(tokens);
        if (intoClause != null) {
            in.spans().put(sql, intoClause);
        }
        return new Step.Run(sql, strict, into);
    }

    private Step execute() {
        Embedded.Value command = in.value("into", "using");
        boolean strict = false;
        List<Target> into = List.of();
        List<Embedded.Value> parameters = List.of();
        while (!in.at(";")) {
            if (into.isEmpty() && in.accept("into")) {
                strict = in.accept("strict");
                into = in.targets();
            } else if (parameters.isEmpty() && in.accept("using")) {
                parameters = in.list(() -> in.value(",", "into"));
            } else {
                throw in.grammar().syntaxError();
            }
        }
        return new Step.Run(new Embedded.Dynamic(command, parameters), strict, into);
    }

    private Step raise() {
        Step.Raise.Level level = in.acceptConstant(Step.Raise.Level.class);
        Step.Condition condition = null;
        String format = null;
        List<Embedded.Value> arguments = List.of();
        if (in.grammar().at(GrammarConstants.SCONST)) {
            format = in.string();
            arguments = in.accept(",") ? in.list(() -> in.value(",", "using")) : List.of();
        } else if (!in.at(";", "using")) {
            condition = condition();
        }
        return new Step.Raise(
                level, condition, format, arguments, in.accept("using") ? in.list(this::raiseOption) : List.of());
    }

    private Step.RaiseOption raiseOption() {
        String name = in.name();
        in.expect("=", ":=");
        return new Step.RaiseOption(name, in.value(","));
    }

    Step.Condition condition() {
        return in.accept("sqlstate") ? new Step.Condition(in.string(), true) : new Step.Condition(in.name(), false);
    }

    private Step diagnostics() {
        boolean stacked = in.at("stacked");
        in.accept("stacked", "current");
        in.expect("diagnostics");
        return new Step.GetDiagnostics(stacked, in.list(() -> {
            Target target = in.target();
            in.expect("=", ":=");
            return new Step.Diagnostic(target, in.name());
        }));
    }

    private Step open() {
        CursorCall call = cursorCall();
        if (in.at(";") || !call.arguments().isEmpty()) {
            return new Step.Open(call);
        }
        Declaration.Scroll scroll = declarations.scroll();
        in.expect("for");
        return new Step.OpenFor(call.cursor(), scroll, in.rows(";"));
    }

    CursorCall cursorCall() {
        List<String> cursor = in.dottedName();
        List<CursorCall.Argument> arguments = List.of();
        if (in.accept("(")) {
            arguments = in.list(this::cursorArgument);
            in.expect(")");
        }
        return new CursorCall(cursor, arguments);
    }

    private CursorCall.Argument cursorArgument() {
        String name = in.is(in.peek(2), ":=", "=>") ? in.name() : null;
        if (name != null) {
            in.expect(":=", "=>");
        }
        return new CursorCall.Argument(name, in.value(",", ")"));
    }

    private Step fetch(boolean move) {
        Step.Fetch.Direction direction = in.acceptConstant(Step.Fetch.Direction.class);
        Embedded.Value count = null;
        if (direction == null && (in.at("from", "in") || atCursorAlone())) {
            direction = Step.Fetch.Direction.NEXT;
        } else if (in.accept("all")) {
            direction = direction == Step.Fetch.Direction.BACKWARD
                    ? Step.Fetch.Direction.BACKWARD_ALL
                    : Step.Fetch.Direction.FORWARD_ALL;
        } else if (!in.at("from", "in")) {
            direction = direction == null ? Step.Fetch.Direction.FORWARD : direction;
            count = in.value("from", "in");
        }
        in.accept("from", "in");
        List<String> cursor = in.dottedName();
        if (!move) {
            in.expect("into");
        }
        return new Step.Fetch(Objects.requireNonNull(direction), count, cursor, move ? List.of() : in.targets());
    }

    private boolean atCursorAlone() {
        return in.is(in.peek(in.is(in.peek(2), ".") ? 4 : 2), "into", ";");
    }

    private boolean chain() {
        if (!in.accept("and")) {
            return false;
        }
        boolean chain = !in.accept("no");
        in.expect("chain");
        return chain;
    }
}
