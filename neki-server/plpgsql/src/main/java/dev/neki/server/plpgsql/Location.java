package dev.neki.server.plpgsql;

import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Node;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Iteration;
import dev.neki.parser.plpgsql.Source;
import dev.neki.parser.plpgsql.Step;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a body is, for the CONTEXT of its errors and notices. */
final class Location {
    private final Source source;
    private final Supplier<String> signature;
    private @Nullable Node node;
    private @Nullable String phase;
    private @Nullable Supplier<String> sql;

    Location(Source source, Supplier<String> signature) {
        this.source = source;
        this.signature = signature;
    }

    /** Moves to a step. */
    void at(Step step) {
        during(step, null);
    }

    /** Moves to work that is no step, such as {@code during function entry}, for a node or for the whole body. */
    void during(@Nullable Node owner, @Nullable String work) {
        node = owner;
        phase = work;
        sql = null;
    }

    /** Adds a line for the SQL that the step runs, or takes it away. A failure leaves it in place. */
    void running(@Nullable Supplier<String> line) {
        sql = line;
    }

    Stream<String> lines() {
        String own = "PL/pgSQL function " + signature.get()
                + (node == null ? "" : " line " + source.line(node))
                + (phase != null ? " " + phase : node instanceof Step step ? " at " + name(step) : "");
        return sql == null ? Stream.of(own) : Stream.of(sql.get(), own);
    }

    private static String name(Step step) {
        return switch (step) {
            case Step.Block block -> "statement block";
            case Step.Assign assign -> "assignment";
            case Step.Run run ->
                switch (run.sql()) {
                    case Embedded.Dynamic dynamic -> "EXECUTE";
                    case Embedded.Sql fixed ->
                        fixed.statement() instanceof Call
                                ? "CALL"
                                : fixed.statement() instanceof Do ? "DO" : "SQL statement";
                };
            case Step.Perform perform -> "PERFORM";
            case Step.If branches -> "IF";
            case Step.Case branches -> "CASE";
            case Step.Loop loop ->
                switch (loop.iteration()) {
                    case null -> "LOOP";
                    case Iteration.While each -> "WHILE";
                    case Iteration.Range each -> "FOR with integer loop variable";
                    case Iteration.OverRows each ->
                        each.rows() instanceof Embedded.Sql ? "FOR over SELECT rows" : "FOR over EXECUTE statement";
                    case Iteration.OverCursor each -> "FOR over cursor";
                    case Iteration.OverArray each -> "FOREACH over array";
                };
            case Step.Exit exit -> exit.continues() ? "CONTINUE" : "EXIT";
            case Step.Return exit -> exit.next() ? "RETURN NEXT" : "RETURN";
            case Step.ReturnQuery query -> "RETURN QUERY";
            case Step.Raise raise -> "RAISE";
            case Step.Assert check -> "ASSERT";
            case Step.GetDiagnostics get -> get.stacked() ? "GET STACKED DIAGNOSTICS" : "GET DIAGNOSTICS";
            case Step.OpenFor open -> "OPEN";
            case Step.Open open -> "OPEN";
            case Step.Fetch fetch -> fetch.into().isEmpty() ? "MOVE" : "FETCH";
            case Step.Close close -> "CLOSE";
            case Step.EndTransaction end -> end.commit() ? "COMMIT" : "ROLLBACK";
            case Step.Nothing nothing -> "NULL";
        };
    }
}
