package dev.neki.parser;

import dev.neki.parser.ast.Position;
import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Iteration;
import dev.neki.parser.plpgsql.Step;
import dev.neki.parser.plpgsql.Target;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses the statements of PL/pgSQL that hold others: blocks, branches and loops. */
final class PlpgsqlBlocks {
    private final PlpgsqlTokens in;
    private final PlpgsqlDeclarations declarations;
    private final PlpgsqlSteps simpleSteps;

    PlpgsqlBlocks(PlpgsqlTokens in) {
        this.in = in;
        this.declarations = new PlpgsqlDeclarations(in);
        this.simpleSteps = new PlpgsqlSteps(in, declarations);
    }

    Body body() {
        List<Body.Directive> directives = new ArrayList<>();
        while (in.accept("#")) {
            directives.add(new Body.Directive(in.name(), in.name()));
        }
        int start = in.peek(1).start;
        Body body = in.readFrom(start, new Body(directives, block(label())));
        in.accept(";");
        return body;
    }

    private @Nullable String label() {
        if (!in.accept("<<")) {
            return null;
        }
        String label = in.name();
        in.expect(">>");
        return label;
    }

    private Step.Block block(@Nullable String label) {
        List<Declaration> declared = declarations.section();
        int start = in.peek(1).start;
        in.expect("begin");
        List<Step> steps = steps();
        List<Step.Handler> handlers = new ArrayList<>();
        if (in.accept("exception")) {
            do {
                handlers.add(handler());
            } while (in.at("when"));
        }
        in.expect("end");
        endLabel(label);
        return in.readFrom(start, new Step.Block(label, declared, steps, handlers));
    }

    private void endLabel(@Nullable String label) {
        if (in.atName()) {
            Position position = in.grammar().here();
            String name = in.name();
            if (!name.equals(label)) {
                String fault = label == null
                        ? "specified for unlabeled block"
                        : "differs from block's label \"" + label + "\"";
                throw in.grammar().error("42601", "end label \"" + name + "\" " + fault, position);
            }
        }
    }

    private Step.Handler handler() {
        in.expect("when");
        List<Step.Condition> conditions = new ArrayList<>();
        do {
            conditions.add(simpleSteps.condition());
        } while (in.accept("or"));
        in.expect("then");
        return new Step.Handler(conditions, steps());
    }

    private List<Step> steps() {
        in.grammar().enter();
        List<Step> steps = new ArrayList<>();
        while (simpleSteps.atAssignment() || !in.at("end", "else", "elsif", "elseif", "when", "exception")) {
            steps.add(in.readFrom(in.peek(1).start, step()));
            in.expect(";");
        }
        in.grammar().leave();
        return steps;
    }

    private Step step() {
        if (simpleSteps.atAssignment()) {
            return simpleSteps.assignment();
        }
        if (in.accept("if")) {
            return ifStep();
        }
        if (in.accept("case")) {
            return caseStep();
        }
        String label = label();
        if (in.at("declare", "begin")) {
            return block(label);
        }
        return label != null || in.at("loop", "while", "for", "foreach")
                ? in.readFrom(in.peek(1).start, loop(label))
                : simpleSteps.step();
    }

    private Step ifStep() {
        List<Step.Branch> branches = new ArrayList<>();
        do {
            branches.add(branch(List.of(in.value("then"))));
        } while (in.accept("elsif", "elseif"));
        List<Step> otherwise = in.accept("else") ? steps() : List.of();
        in.expect("end");
        in.expect("if");
        return new Step.If(branches, otherwise);
    }

    private Step caseStep() {
        Embedded.Value subject = in.at("when") ? null : in.value("when");
        List<Step.Branch> branches = new ArrayList<>();
        do {
            in.expect("when");
            branches.add(branch(subject == null ? List.of(in.value("then")) : in.list(() -> in.value(",", "then"))));
        } while (in.at("when"));
        List<Step> otherwise = in.accept("else") ? steps() : null;
        in.expect("end");
        in.expect("case");
        return new Step.Case(subject, branches, otherwise);
    }

    private Step.Branch branch(List<Embedded.Value> tests) {
        in.expect("then");
        return new Step.Branch(tests, steps());
    }

    private Step loop(@Nullable String label) {
        Iteration iteration = null;
        if (in.accept("while")) {
            iteration = new Iteration.While(in.value("loop"));
        } else if (in.accept("for")) {
            iteration = forIteration();
        } else if (in.accept("foreach")) {
            iteration = arrayIteration();
        }
        in.expect("loop");
        List<Step> steps = steps();
        in.expect("end");
        in.expect("loop");
        endLabel(label);
        return new Step.Loop(label, iteration, steps);
    }

    private Iteration forIteration() {
        List<Target> targets = in.targets();
        String variable = targets.getFirst().name().getLast();
        in.expect("in");
        if (in.at("execute")) {
            return new Iteration.OverRows(targets, in.rows("loop"));
        }
        boolean reverse = in.accept("reverse");
        List<Token> first = in.until("..", "loop");
        if (reverse || in.at("..")) {
            Embedded.Value from = in.value(first);
            in.expect("..");
            return new Iteration.Range(
                    variable, reverse, from, in.value("by", "loop"), in.accept("by") ? in.value("loop") : null);
        }
        return namesCursor(first)
                ? new Iteration.OverCursor(variable, in.parse(first, grammar -> simpleSteps.cursorCall()))
                : new Iteration.OverRows(targets, in.sql(first));
    }

    private boolean namesCursor(List<Token> tokens) {
        boolean labeled = tokens.size() > 2 && in.is(tokens.get(1), ".");
        return labeled
                || (!tokens.isEmpty()
                        && !in.is(tokens.getFirst(), "select", "with", "table")
                        && declarations.isCursor(tokens.getFirst().image));
    }

    private Iteration arrayIteration() {
        List<Target> targets = in.targets();
        int slice = in.accept("slice")
                ? Integer.parseInt(in.grammar().word(in.grammar().at(GrammarConstants.ICONST)))
                : 0;
        in.expect("in");
        in.expect("array");
        return new Iteration.OverArray(targets, slice, in.value("loop"));
    }
}
