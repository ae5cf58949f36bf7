package dev.neki.server.engine.session;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.neki.parser.Parser;
import dev.neki.parser.SourceStatement;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.IntoClause;
import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.Merge;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Update;
import dev.neki.server.coordinator.call.HelperStatement;
import dev.neki.server.coordinator.call.HelperStatement.Kind;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Reads from a call's SQL what a helper function must know in order to run it. */
public final class HelperStatements {
    private static final long MAX_CHARACTERS = 1_000_000;
    private static final LoadingCache<Text, List<HelperStatement>> KNOWN = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MAX_CHARACTERS)
            .weigher((Text text, List<HelperStatement> statements) -> text.sql().length())
            .build(HelperStatements::read);

    private record Text(String sql, int parameters, boolean standardStrings) {}

    private HelperStatements() {}

    /** Returns the statements of a text. A higher parameter, as in the body of a function, is left as it is. */
    public static List<HelperStatement> of(String sql, int parameters, boolean standardStrings) {
        return KNOWN.get(new Text(sql, parameters, standardStrings));
    }

    private static List<HelperStatement> read(Text text) {
        return Parser.split(text.sql(), text.standardStrings()).stream()
                .map(source -> read(source, text.parameters(), text.standardStrings()))
                .toList();
    }

    private static HelperStatement read(SourceStatement source, int parameters, boolean standardStrings) {
        Statement statement = source.statement();
        if (statement instanceof CursorStatement.Fetch move && move.move()) {
            // PL/pgSQL has no count for a MOVE that it executes, but it has one for the rows of a FETCH that it
            // discards.
            String fetch = new CursorStatement.Fetch(false, move.direction(), move.count(), move.cursor()).toSql();
            return new HelperStatement(fetch, escaped(fetch), escaped(fetch), Kind.UTILITY, "MOVE 0");
        }
        String template = template(source, parameters);
        Kind kind = kind(statement);
        String description = kind == Kind.READ || kind == Kind.WRITE_WITH_ROWS
                ? template(
                        Parser.split(UnplannedQuery.withColumnsOf(statement), standardStrings)
                                .getFirst(),
                        parameters)
                : template;
        return new HelperStatement(
                source.source().substring(0, source.end()), template, description, kind, tag(statement));
    }

    private static String template(SourceStatement source, int parameters) {
        SortedMap<Integer, Integer> numbers = new TreeMap<>();
        for (Parameter parameter : Trees.findAll(source.statement(), Parameter.class)) {
            if (parameter.number() >= 1 && parameter.number() <= parameters) {
                numbers.put(parameter.position().offset(), parameter.number());
            }
        }
        String sql = source.source();
        StringBuilder template = new StringBuilder();
        int done = source.start();
        for (Map.Entry<Integer, Integer> parameter : numbers.entrySet()) {
            template.append(escaped(sql.substring(done, parameter.getKey())))
                    .append("(%")
                    .append(parameter.getValue())
                    .append("$s)");
            done = Parser.endOfTokens(sql, parameter.getKey(), 1);
        }
        return template.append(escaped(sql.substring(done, source.end()))).toString();
    }

    private static String escaped(String sql) {
        return sql.replace("%", "%%");
    }

    private static Kind kind(Statement statement) {
        return switch (statement) {
            case Query query when !Trees.findAll(query, IntoClause.class).isEmpty() -> Kind.UTILITY;
            case Query query ->
                Trees.findAll(query, Locking.class).isEmpty()
                                && Trees.findAll(query, Modification.class).isEmpty()
                        ? Kind.READ
                        : Kind.WRITE_WITH_ROWS;
            case Modification write -> write.returning() == null ? Kind.WRITE : Kind.WRITE_WITH_ROWS;
            case Explain explain -> Kind.UTILITY_WITH_ROWS;
            case SessionStatement.Show show -> Kind.UTILITY_WITH_ROWS;
            case CursorStatement.Fetch fetch -> Kind.UTILITY_WITH_ROWS;
            default -> Kind.UTILITY;
        };
    }

    private static String tag(Statement statement) {
        return switch (statement) {
            case Query query -> "SELECT 0";
            case CreateTableAs create when create.withData() -> "SELECT 0";
            case Insert insert -> "INSERT 0 0";
            case Update update -> "UPDATE 0";
            case Delete delete -> "DELETE 0";
            case Merge merge -> "MERGE 0";
            case CursorStatement.Fetch fetch -> "FETCH 0";
            default -> "";
        };
    }
}
