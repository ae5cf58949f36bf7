package dev.neki.parser.script;

import dev.neki.parser.Location;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.SqlToken;
import dev.neki.parser.Tokenizer;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes one pass over a script, as psql's main loop does. */
final class ScriptReader {
    /** The commands that send the query buffer, as a semicolon does. */
    private static final Set<String> SENDING =
            Set.of("g", "gx", "gset", "gexec", "gdesc", "crosstabview", "watch", "parse", "sendpipeline");

    /** The commands whose argument is the rest of the line, even if it has a backslash. */
    private static final Set<String> WHOLE_LINE =
            Set.of("copy", "!", "ef", "ev", "sf", "sf+", "sv", "sv+", "h", "help");

    private static final String STANDARD_STRINGS = "standard_conforming_strings";
    private static final Pattern LINE_BREAK = Pattern.compile("\r\n?|\n");

    /** psql allows no blanks after the marker, but to overlook it for them would take the rest of the file for data. */
    private static final Pattern END_OF_DATA = Pattern.compile("[\r\n]\\\\\\.[ \t]*+(?:\r\n?|\n|\\z)");

    private static final Pattern VARIABLE = Pattern.compile(":['\"]?[\\p{L}_]");

    private final String text;
    private final Location origin;
    private final List<Script.Item> items = new ArrayList<>();
    private StatementBuffer buffer = new StatementBuffer();
    private boolean standardStrings = true;
    private Tokenizer tokens;

    /** COPY data that has been listed and still lies ahead, because the rest of its statement's line is read first. */
    private int dataStart = Integer.MAX_VALUE;

    private int dataEnd;

    ScriptReader(String text) {
        this.text = text;
        this.origin = Location.of(text, 0);
        this.tokens = new Tokenizer(text, 0, true);
    }

    List<Script.Item> read() {
        while (true) {
            if (tokens.nextStart() >= dataStart) {
                buffer.skip(dataStart, dataEnd);
                resumeAt(Math.max(dataEnd, tokens.nextStart()));
                dataStart = Integer.MAX_VALUE;
            }
            SqlToken token = tokens.next();
            if (token == null) {
                send(text.length());
                return items;
            } else if (token.is("\\")) {
                backslash(token.start());
            } else if (token.is(";") && buffer.endsAtSemicolon()) {
                buffer.terminate(token);
                send(token.end());
            } else if (!token.isComment()) {
                buffer.add(token);
            }
        }
    }

    private void resumeAt(int offset) {
        tokens = new Tokenizer(text, offset, standardStrings);
    }

    private void send(int end) {
        if (!buffer.isEmpty()) {
            items.add(parseBuffer());
            if (buffer.readsStandardInput()) {
                copyData(end);
            }
            buffer = new StatementBuffer();
            resumeAt(end);
        }
    }

    private Script.Item parseBuffer() {
        String sql = buffer.text(text);
        String request = buffer.request(text);
        Location location = origin.plus(buffer.start());
        try {
            Statement statement = Parser.parse(request, standardStrings).getFirst();
            Script.Sql item = new Script.Sql(statement, sql, location, standardStrings);
            standardStrings = standardStringsAfter(statement);
            return item;
        } catch (SqlSyntaxException error) {
            return new Script.Invalid(explained(error, request).within(location), sql, location);
        }
    }

    private static SqlSyntaxException explained(SqlSyntaxException error, String sql) {
        Location at = error.location();
        String hint = null;
        if (sql.indexOf(0) >= 0) {
            hint = "The file may be in UTF-16, or a dump that is not in the plain format.";
        } else if (at != null
                && VARIABLE.matcher(sql).region(at.offset(), sql.length()).lookingAt()) {
            hint = "psql's variables are not substituted. Write the value in its place.";
        }
        return hint == null ? error : new SqlSyntaxException(error.sqlState(), error.getMessage(), at, hint);
    }

    private boolean standardStringsAfter(Statement statement) {
        return switch (statement) {
            case SettingStatement.SetParameter set
            when set.name().equalsIgnoreCase(STANDARD_STRINGS) ->
                set.values().isEmpty()
                        || !(set.values().getFirst() instanceof Literal value
                                && value.value().matches("(?i)off?|f(alse)?|no?|0"));
            case SettingStatement.Reset reset -> standardStrings || reset.name().equalsIgnoreCase(STANDARD_STRINGS);
            case SettingStatement.ResetAll all -> true;
            default -> standardStrings;
        };
    }

    private void backslash(int start) {
        if (text.startsWith(";", start + 1) || text.startsWith("\\", start + 1)) {
            // \; parts two statements of one request, and \\ parts a command from SQL.
            buffer.skip(start, start + 2);
            if (text.charAt(start + 1) == ';') {
                send(start + 2);
            }
            resumeAt(start + 2);
            return;
        }
        int nameEnd = start + 1;
        while (nameEnd < text.length() && text.charAt(nameEnd) > ' ' && text.charAt(nameEnd) != '\\') {
            nameEnd++;
        }
        String name = text.substring(start + 1, nameEnd);
        int end = endOfArguments(nameEnd, WHOLE_LINE.contains(name.toLowerCase(Locale.ROOT)));
        String arguments = text.substring(nameEnd, end).strip();
        buffer.skip(start, end);
        if (SENDING.contains(name)) {
            send(end);
        } else if (name.equals("r") || name.equals("reset")) {
            buffer = new StatementBuffer();
        }
        items.add(new Script.MetaCommand(
                name, arguments, text.substring(start, end).strip(), origin.plus(start)));
        if (name.equalsIgnoreCase("copy")) {
            StatementBuffer copy = new StatementBuffer();
            Tokenizer.tokens("copy " + arguments).forEach(copy::add);
            if (copy.readsStandardInput()) {
                copyData(end);
            }
        }
        resumeAt(end);
    }

    /** Arguments end with their line, or at a backslash outside quotes. */
    private int endOfArguments(int from, boolean wholeLine) {
        char quote = 0;
        for (int index = from; index < text.length(); index++) {
            char next = text.charAt(index);
            if (next == '\n' || next == '\r' || (next == '\\' && quote == 0 && !wholeLine)) {
                return index;
            } else if (next == '\\' && quote == '\'' && !text.startsWith("\n", index + 1)) {
                index++;
            } else if (next == quote) {
                quote = 0;
            } else if (quote == 0 && (next == '\'' || next == '"' || next == '`')) {
                quote = next;
            }
        }
        return text.length();
    }

    /** Lists the data that starts on the next line, or after the data of an earlier COPY on this line. */
    private void copyData(int statementEnd) {
        if (dataStart == Integer.MAX_VALUE) {
            Matcher lineBreak = LINE_BREAK.matcher(text);
            dataStart = lineBreak.find(statementEnd) ? lineBreak.end() : text.length();
            dataEnd = dataStart;
        }
        int start = dataEnd;
        Matcher terminator = END_OF_DATA.matcher(text);
        boolean terminated = terminator.find(start - 1);
        dataEnd = terminated ? terminator.end() : text.length();
        items.add(new Script.CopyData(
                text.substring(start, terminated ? terminator.start() + 1 : dataEnd), origin.plus(start)));
    }
}
