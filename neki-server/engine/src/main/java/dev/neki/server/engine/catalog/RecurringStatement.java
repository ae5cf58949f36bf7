package dev.neki.server.engine.catalog;

import dev.neki.parser.ast.Quoting;
import java.util.List;

/**
 * A statement that runs again and again, and takes Postgres longer to plan than to run.
 *
 * @param parameters the values of {@code $1}, {@code $2} and so on, none of which holds a dollar sign
 */
public record RecurringStatement(String sql, List<String> parameters) {
    /** Makes one with these parameters. */
    public static RecurringStatement of(String sql, String... parameters) {
        return new RecurringStatement(sql, List.of(parameters));
    }

    /** Returns the text with literals in place of the parameters, for a simple query. */
    String inlined() {
        String text = sql;
        for (int number = parameters.size(); number > 0; number--) {
            text = text.replace("$" + number, Quoting.string(parameters.get(number - 1)));
        }
        return text;
    }
}
