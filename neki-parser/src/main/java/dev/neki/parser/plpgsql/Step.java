package dev.neki.parser.plpgsql;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.SqlWriter;
import dev.neki.parser.ast.Trees;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement of PL/pgSQL. It prints without its semicolon, and {@link Source} knows its place in the code. */
public sealed interface Step extends Node {
    /** {@code <<label>> DECLARE declarations BEGIN steps EXCEPTION handlers END}. */
    record Block(@Nullable String label, List<Declaration> declarations, List<Step> steps, List<Handler> handlers)
            implements Step {
        public Block {
            declarations = List.copyOf(declarations);
            steps = List.copyOf(steps);
            handlers = List.copyOf(handlers);
        }

        public Block withLabel(@Nullable String replacement) {
            return new Block(replacement, declarations, steps, handlers);
        }

        public Block withDeclarations(List<Declaration> replacement) {
            return new Block(label, replacement, steps, handlers);
        }

        public Block withSteps(List<Step> replacement) {
            return new Block(label, declarations, replacement, handlers);
        }

        public Block withHandlers(List<Handler> replacement) {
            return new Block(label, declarations, steps, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            each(Names.label(out, label).keywordIf(!declarations.isEmpty(), "DECLARE"), declarations);
            each(out.clause("BEGIN"), steps)
                    .keywordIf(!handlers.isEmpty(), "EXCEPTION")
                    .sequence(handlers)
                    .clause("END");
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Trees.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Trees.hash(this);
        }

        @Override
        public String toString() {
            return Trees.describe(this);
        }
    }

    /** {@code WHEN conditions THEN steps}. */
    record Handler(List<Condition> conditions, List<Step> steps) implements Node {
        public Handler {
            conditions = List.copyOf(conditions);
            steps = List.copyOf(steps);
        }

        @Override
        public void print(SqlWriter out) {
            for (int index = 0; index < conditions.size(); index++) {
                out.node(index == 0 ? "WHEN" : "OR", conditions.get(index));
            }
            each(out.keyword("THEN"), steps);
        }
    }

    /** An error by its name or, if {@code isSqlState}, by its code. */
    record Condition(String name, boolean isSqlState) implements Node {

        @Override
        public void print(SqlWriter out) {
            if (isSqlState) {
                out.keyword("SQLSTATE").string(name);
            } else {
                out.identifier(name);
            }
        }
    }

    /** {@code target := value}. */
    record Assign(Target target, Embedded.Value value) implements Step {

        @Override
        public void print(SqlWriter out) {
            out.node(target).node(":=", value);
        }
    }

    /** Any statement of SQL, or EXECUTE, with the variables that get its first row. */
    record Run(Embedded.Rows sql, boolean strict, List<Target> into) implements Step {
        public Run {
            into = List.copyOf(into);
        }

        @Override
        public void print(SqlWriter out) {
            out.node(sql).list(strict ? "INTO STRICT" : "INTO", into);
        }
    }

    /** PERFORM, whose query is the SELECT that it stands for. */
    record Perform(Embedded.Sql query) implements Step {

        @Override
        public void print(SqlWriter out) {
            out.keyword("PERFORM").keyword(query.statement().toSql().replaceFirst("SELECT ?", ""));
        }
    }

    /** IF; each branch has one condition. */
    record If(List<Branch> branches, List<Step> otherwise) implements Step {
        public If {
            branches = List.copyOf(branches);
            otherwise = List.copyOf(otherwise);
        }

        @Override
        public void print(SqlWriter out) {
            for (int index = 0; index < branches.size(); index++) {
                out.node(index == 0 ? "IF" : "ELSIF", branches.get(index));
            }
            each(out.keywordIf(!otherwise.isEmpty(), "ELSE"), otherwise).clause("END IF");
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Trees.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Trees.hash(this);
        }

        @Override
        public String toString() {
            return Trees.describe(this);
        }
    }

    /** CASE. Without ELSE, which is null, it fails if no branch is taken. */
    record Case(
            Embedded.@Nullable Value subject,
            List<Branch> branches,
            @Nullable List<Step> otherwise) implements Step {
        public Case {
            branches = List.copyOf(branches);
            otherwise = otherwise == null ? null : List.copyOf(otherwise);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CASE").node(subject);
            branches.forEach(branch -> out.clause("WHEN", branch));
            if (otherwise != null) {
                each(out.clause("ELSE"), otherwise);
            }
            out.clause("END CASE");
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Trees.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Trees.hash(this);
        }

        @Override
        public String toString() {
            return Trees.describe(this);
        }
    }

    /** {@code tests THEN steps}. */
    record Branch(List<Embedded.Value> tests, List<Step> steps) implements Node {
        public Branch {
            tests = List.copyOf(tests);
            steps = List.copyOf(steps);
        }

        @Override
        public void print(SqlWriter out) {
            each(out.list(tests).keyword("THEN"), steps);
        }
    }

    /** A loop; without an iteration it runs until it is left. */
    record Loop(@Nullable String label, @Nullable Iteration iteration, List<Step> steps) implements Step {
        public Loop {
            steps = List.copyOf(steps);
        }

        @Override
        public void print(SqlWriter out) {
            each(Names.label(out, label).node(iteration).keyword("LOOP"), steps).clause("END LOOP");
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Trees.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Trees.hash(this);
        }

        @Override
        public String toString() {
            return Trees.describe(this);
        }
    }

    /** EXIT or CONTINUE. */
    record Exit(boolean continues, @Nullable String label, Embedded.@Nullable Value when) implements Step {

        @Override
        public void print(SqlWriter out) {
            Names.print(out.keyword(continues ? "CONTINUE" : "EXIT"), label).node("WHEN", when);
        }
    }

    /** {@code RETURN [NEXT] [value]}. */
    record Return(boolean next, Embedded.@Nullable Value value) implements Step {

        @Override
        public void print(SqlWriter out) {
            out.keyword("RETURN").keywordIf(next, "NEXT").node(value);
        }
    }

    /** {@code RETURN QUERY rows}. */
    record ReturnQuery(Embedded.Rows rows) implements Step {

        @Override
        public void print(SqlWriter out) {
            out.node("RETURN QUERY", rows);
        }
    }

    /** RAISE. With nothing after it, it raises the error that is being handled. */
    record Raise(
            @Nullable Level level,
            @Nullable Condition condition,
            @Nullable String format,
            List<Embedded.Value> arguments,
            List<RaiseOption> options)
            implements Step {
        public Raise {
            arguments = List.copyOf(arguments);
            options = List.copyOf(options);
        }

        /** The severity. */
        public enum Level {
            DEBUG,
            LOG,
            INFO,
            NOTICE,
            WARNING,
            EXCEPTION
        }

        /** Whether its level is one at which a client gets a notice by default. */
        public boolean isNotice() {
            return level == Level.INFO || level == Level.NOTICE || level == Level.WARNING;
        }

        public Raise withLevel(@Nullable Level replacement) {
            return new Raise(replacement, condition, format, arguments, options);
        }

        public Raise withCondition(@Nullable Condition replacement) {
            return new Raise(level, replacement, format, arguments, options);
        }

        public Raise withFormat(@Nullable String replacement) {
            return new Raise(level, condition, replacement, arguments, options);
        }

        public Raise withArguments(List<Embedded.Value> replacement) {
            return new Raise(level, condition, format, replacement, options);
        }

        public Raise withOptions(List<RaiseOption> replacement) {
            return new Raise(level, condition, format, arguments, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("RAISE").keyword(level).node(condition);
            if (format != null) {
                out.string(format);
            }
            arguments.forEach(argument -> out.comma().node(argument));
            out.list("USING", options);
        }
    }

    /** {@code name = value}. */
    record RaiseOption(String name, Embedded.Value value) implements Node {

        @Override
        public void print(SqlWriter out) {
            // The names are keywords, which must not be quoted.
            out.keyword(name.matches("[a-z_]+") ? name : Quoting.identifier(name))
                    .node("=", value);
        }
    }

    /** {@code ASSERT condition, message}. */
    record Assert(Embedded.Value condition, Embedded.@Nullable Value message) implements Step {

        @Override
        public void print(SqlWriter out) {
            out.node("ASSERT", condition);
            if (message != null) {
                out.comma().node(message);
            }
        }
    }

    /** {@code GET [STACKED] DIAGNOSTICS items}. */
    record GetDiagnostics(boolean stacked, List<Diagnostic> items) implements Step {
        public GetDiagnostics {
            items = List.copyOf(items);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("GET").keywordIf(stacked, "STACKED").list("DIAGNOSTICS", items);
        }
    }

    /** {@code target = item}. */
    record Diagnostic(Target target, String item) implements Node {

        @Override
        public void print(SqlWriter out) {
            out.node(target).identifier("=", item);
        }
    }

    /** {@code OPEN cursor [[NO] SCROLL] FOR rows}. */
    record OpenFor(List<String> cursor, Declaration.@Nullable Scroll scroll, Embedded.Rows rows) implements Step {
        public OpenFor {
            cursor = List.copyOf(cursor);
        }

        @Override
        public void print(SqlWriter out) {
            Names.print(out.keyword("OPEN"), cursor).keyword(scroll).node("FOR", rows);
        }
    }

    /** {@code OPEN cursor (arguments)}. */
    record Open(CursorCall cursor) implements Step {

        @Override
        public void print(SqlWriter out) {
            out.node("OPEN", cursor);
        }
    }

    /** FETCH or, with no targets, MOVE. */
    record Fetch(Direction direction, Embedded.@Nullable Value count, List<String> cursor, List<Target> into)
            implements Step {
        public Fetch {
            cursor = List.copyOf(cursor);
            into = List.copyOf(into);
        }

        /** The keywords before the count. */
        public enum Direction {
            NEXT,
            PRIOR,
            FIRST,
            LAST,
            ABSOLUTE,
            RELATIVE,
            FORWARD,
            BACKWARD,
            FORWARD_ALL,
            BACKWARD_ALL
        }

        public Fetch withDirection(Direction replacement) {
            return new Fetch(replacement, count, cursor, into);
        }

        public Fetch withCount(Embedded.@Nullable Value replacement) {
            return new Fetch(direction, replacement, cursor, into);
        }

        public Fetch withCursor(List<String> replacement) {
            return new Fetch(direction, count, replacement, into);
        }

        public Fetch withInto(List<Target> replacement) {
            return new Fetch(direction, count, cursor, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Names.print(
                            out.keyword(into.isEmpty() ? "MOVE" : "FETCH")
                                    .keyword(direction)
                                    .node(count)
                                    .keyword("FROM"),
                            cursor)
                    .list("INTO", into);
        }
    }

    /** {@code CLOSE cursor}. */
    record Close(List<String> cursor) implements Step {
        public Close {
            cursor = List.copyOf(cursor);
        }

        @Override
        public void print(SqlWriter out) {
            Names.print(out.keyword("CLOSE"), cursor);
        }
    }

    /** COMMIT or ROLLBACK. */
    record EndTransaction(boolean commit, boolean chain) implements Step {

        @Override
        public void print(SqlWriter out) {
            out.keyword(commit ? "COMMIT" : "ROLLBACK").keywordIf(chain, "AND CHAIN");
        }
    }

    /** {@code NULL}. */
    record Nothing() implements Step {

        @Override
        public void print(SqlWriter out) {
            out.keyword("NULL");
        }
    }

    private static SqlWriter each(SqlWriter out, List<? extends Node> nodes) {
        nodes.forEach(node -> out.line().node(node).glue().keyword(";"));
        return out;
    }
}
