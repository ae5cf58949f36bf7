package dev.neki.parser.script;

import dev.neki.parser.Location;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Statement;
import java.util.List;

/**
 * A psql script or a plain dump, cut into statements, backslash commands and COPY data. Nothing is run: variables are
 * not substituted, files are not included, and every branch of {@code \if} is listed.
 *
 * @param text what the items' locations refer to: the text without its byte order mark, and with LF for CRLF if every
 *     line ended so. Where line ends are mixed, a carriage return may be data, and stays.
 * @param items in the order in which psql would act on them
 */
public record Script(String text, List<Item> items) {
    public Script {
        items = List.copyOf(items);
    }

    /** Reads a script. It never throws: a statement that does not parse is an {@link Invalid} item. */
    public static Script parse(String text) {
        String clean = text.startsWith("\uFEFF") ? text.substring(1) : text;
        if (endsLinesWithCrLf(clean)) {
            clean = clean.replace("\r\n", "\n");
        }
        return new Script(clean, new ScriptReader(clean).read());
    }

    /** Tells whether a text has line breaks, and all of them are CRLF. */
    public static boolean endsLinesWithCrLf(String text) {
        int first = text.indexOf('\n');
        for (int index = first; index >= 0; index = text.indexOf('\n', index + 1)) {
            if (index == 0 || text.charAt(index - 1) != '\r') {
                return false;
            }
        }
        return first >= 0;
    }

    /**
     * Returns the statements of a script that has no mistake.
     *
     * @throws SqlSyntaxException the first of {@link #errors}
     */
    public List<Statement> statements() {
        List<SqlSyntaxException> errors = errors();
        if (!errors.isEmpty()) {
            throw errors.getFirst();
        }
        return items(Sql.class).stream().map(Sql::statement).toList();
    }

    /** Returns an error for each statement that does not parse, with its line and column in the script. */
    public List<SqlSyntaxException> errors() {
        return items(Invalid.class).stream().map(Invalid::error).toList();
    }

    /** Returns the items of one kind. */
    public <T extends Item> List<T> items(Class<T> kind) {
        return items.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    /** A part of a script. Only comments, white space and semicolons lie between the parts. */
    public sealed interface Item {
        /** Returns the part as it is written. In a statement, a backslash command is replaced by spaces. */
        String text();

        /** Returns where the part begins. */
        Location location();
    }

    /**
     * A statement, from its first token to its last.
     *
     * @param standardConformingStrings the setting that it was read under, which the script can change with SET
     */
    public record Sql(Statement statement, String text, Location location, boolean standardConformingStrings)
            implements Item {
        /** Returns the place in the script of a position in this statement's tree, which is an offset in its text. */
        public Location locate(Position position) {
            return location.plus(Math.max(position.offset(), 0));
        }
    }

    /** A statement that does not parse. */
    public record Invalid(SqlSyntaxException error, String text, Location location) implements Item {}

    /**
     * A backslash command, such as {@code \connect shop}.
     *
     * @param name without the backslash
     * @param arguments as they are written, with their quotes
     */
    public record MetaCommand(String name, String arguments, String text, Location location) implements Item {}

    /**
     * The data of the {@code COPY … FROM STDIN} or {@code \copy … from stdin} before it.
     *
     * @param text the lines, each with its line break, without the {@code \.} that ends them
     */
    public record CopyData(String text, Location location) implements Item {}
}
