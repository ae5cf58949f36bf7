package dev.neki.conformance.tpc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.io.Resources;
import dev.neki.parser.Parser;
import dev.neki.parser.SourceStatement;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Fills in one of the query templates of TPC-DS, the same way each time, and writes it in Postgres's dialect.
 *
 * <pre>
 * define YEAR = random(1998, 2002, uniform);
 * define STATE = dist(fips_county, 3, 1);                      ... WHERE d_year = 2000 AND ca_state = 'TX'
 * ... WHERE d_year = [YEAR] AND ca_state = '[STATE]'     =&gt;
 * </pre>
 *
 * In place of the benchmark's distributions it takes the commonest values of the column that stands before the placeholder.
 */
final class TpcdsTemplate {
    private static final Pattern DEFINITION = Pattern.compile("(?i)define\\s+(\\w+)\\s*=\\s*([^;]*);");
    private static final Pattern PLACEHOLDER = Pattern.compile("\\[(\\w+)(?:\\.(\\d+))?\\s*]");
    private static final Pattern RANGE = Pattern.compile("(?:ulist\\()?random\\((-?\\d+),\\s*(\\d+),.*");
    private static final Pattern CHOICE = Pattern.compile("(?s)text\\(\\{\"([^\"]*)\".*");
    private static final Pattern DATE = Pattern.compile("date\\(\\[YEAR]\\+\"([^\"]*)\".*");
    private static final Pattern COLUMN = Pattern.compile("\\b[a-z]{1,3}_\\w+");

    private final Function<String, List<String>> commonValues;
    private final Map<String, String> definitions = new HashMap<>();
    private final Map<String, String> chosen = new HashMap<>();
    private final Map<String, Integer> takenByColumn = new HashMap<>();
    private final String body;

    /** Takes what gives the values of a column, by its name, from the commonest down. */
    TpcdsTemplate(int number, Function<String, List<String>> commonValues) throws IOException {
        this.commonValues = commonValues;
        String text = Resources.toString(Resources.getResource("query_templates/query" + number + ".tpl"), ISO_8859_1)
                .replaceAll("--.*", "");
        DEFINITION.matcher(text).results().forEach(each -> definitions.put(name(each), each.group(2)));
        this.body = DEFINITION.matcher(text).replaceAll("");
    }

    /** Returns the template's queries, of which a few have two. */
    List<String> queries() {
        String filled = PLACEHOLDER.matcher(body).replaceAll(each -> Matcher.quoteReplacement(fill(each)));
        return Parser.split(inPostgresDialect(filled), true).stream()
                .map(SourceStatement::text)
                .toList();
    }

    private String fill(MatchResult placeholder) {
        String name = name(placeholder);
        if (name.startsWith("_LIMIT")) {
            return name.equals("_LIMITC") ? " LIMIT " + definitions.get("_LIMIT") : "";
        }
        String definition = definitions.get(name);
        int index = placeholder.group(2) == null ? 0 : Integer.parseInt(placeholder.group(2)) - 1;
        Matcher choice = CHOICE.matcher(definition);
        Matcher date = DATE.matcher(definition);
        if (choice.matches()) {
            return choice.group(1);
        }
        if (date.matches()) {
            return number("YEAR", 0) + date.group(1);
        }
        if (RANGE.matcher(definition).matches()) {
            return String.valueOf(number(name, index));
        }
        return chosen.computeIfAbsent(name + "." + index, key -> commonValueBefore(placeholder.start()));
    }

    private int number(String name, int index) {
        MatchResult range =
                RANGE.matcher(definitions.get(name)).results().findFirst().orElseThrow();
        return new Random(name.hashCode())
                .ints(Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)) + 1)
                .distinct()
                .skip(index)
                .findFirst()
                .orElseThrow();
    }

    private String commonValueBefore(int position) {
        String column = COLUMN.matcher(body.substring(0, position))
                .results()
                .toList()
                .getLast()
                .group();
        List<String> values = commonValues.apply(column);
        return values.get((takenByColumn.merge(column, 1, Integer::sum) - 1) % values.size());
    }

    private static String name(MatchResult match) {
        return match.group(1).toUpperCase(Locale.ROOT);
    }

    private static String inPostgresDialect(String sql) {
        return sql.replaceAll("(\\d+) days\\)", "$1)")
                .replaceAll("c_last_review_date\\b", "c_last_review_date_sk")
                .replaceAll("(?s)(,(grouping[^,]*) as lochierarchy.*case when )lochierarchy", "$1$2");
    }
}
