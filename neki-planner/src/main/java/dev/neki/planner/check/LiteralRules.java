package dev.neki.planner.check;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.translate.Literals;
import java.io.IOException;
import java.time.YearMonth;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rejects the literals that no session of Postgres could read, whatever its DateStyle or locale. It passes any that are in doubt. */
record LiteralRules(Catalog catalog, List<String> searchPath) {
    private static final String INVALID_TEXT = "22P02";
    private static final JsonFactory JSON = new JsonFactory();

    private static final Pattern ISO_DATE = Pattern.compile("\\s*(\\d{4})-(\\d\\d?)-(\\d\\d?)(?![\\d-])(?!.*(?i:bc))");
    private static final Pattern ISO_TIME = Pattern.compile("(?:^|[\\sT])(\\d\\d):(\\d\\d):(\\d\\d)(?!\\d)");
    private static final Pattern MAY_BE_TIME =
            Pattern.compile("(?i)\\d|now|today|tomorrow|yesterday|epoch|infinity|allballs");

    private static final String NUMBERS = "(?i)(?:[\\s\\d.,+e()\\[\\]{}<>x-]|nan|inf(?:inity)?)++";
    private static final String BOUND = "(?:[^\"\\\\,)\\]]|\\\\.|\"(?:[^\"\\\\]|\\\\.)*+\")*+";
    private static final Pattern RANGE =
            Pattern.compile("(?is)\\s*(?:empty|[(\\[](" + BOUND + "),(" + BOUND + ")[)\\]])\\s*");
    private static final Pattern ARRAY = Pattern.compile("(?s)\\s*(?:\\[.*=\\s*)?\\{.*}\\s*");
    private static final Pattern COMPOSITE = Pattern.compile("(?s)\\s*\\(.*\\)\\s*");

    /** Every value of a built-in type matches its pattern, and so do some texts that are none. */
    private static final Map<String, Pattern> SHAPES = Map.ofEntries(
            shape(
                    "inet",
                    "(?:0*(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)(?:\\.|(?![\\d.]))){1,4}(?:/\\d+)?|[\\p{XDigit}:./]*:[\\p{XDigit}:./]*"),
            shape("cidr", "[\\p{XDigit}:./xX]+"),
            shape("macaddr", "[\\p{XDigit}\\s:.+xX-]+"),
            shape("macaddr8", "\\s*(?:\\p{XDigit}{2}[:.-]?){6}(?:(?:\\p{XDigit}{2}[:.-]?){2})?\\S?\\s*"),
            shape("pg_lsn", "\\p{XDigit}{1,8}/\\p{XDigit}{1,8}"),
            shape("bit", "[bB]?[01]*|[xX]\\p{XDigit}*"),
            shape("varbit", "[bB]?[01]*|[xX]\\p{XDigit}*"),
            shape("point", NUMBERS),
            shape("line", NUMBERS),
            shape("lseg", NUMBERS),
            shape("box", NUMBERS),
            shape("path", NUMBERS),
            shape("polygon", NUMBERS),
            shape("circle", NUMBERS));

    /** Throws {@link BindException} with Postgres's SQLSTATE. */
    void check(int typeOid, String text) {
        if (catalog.findType(typeOid).isEmpty()) {
            return;
        }
        PgType type = catalog.baseType(typeOid);
        Literals.error(type.oid(), text).ifPresent(error -> {
            throw new BindException(error.sqlState(), String.valueOf(error.getMessage()));
        });
        switch (type.kind()) {
            case ENUM -> require(type.labels().contains(text), "invalid input value for enum " + type.name(), text);
            case COMPOSITE -> require(COMPOSITE.matcher(text).matches(), "malformed record literal", text);
            case RANGE -> checkRange(type, text);
            case BASE -> {
                if (type.name().startsWith("_") && type.isArray()) {
                    require(ARRAY.matcher(text).matches(), "malformed array literal", text);
                } else if (type.isBuiltIn()) {
                    checkBuiltIn(type, text);
                }
            }
            case DOMAIN, MULTIRANGE, PSEUDO -> {}
        }
    }

    private void checkBuiltIn(PgType type, String text) {
        String invalid = "invalid input syntax for type " + type.name();
        switch (type.name()) {
            case "json", "jsonb" -> require(mayBeJson(text), "invalid input syntax for type json", text);
            case "date", "time", "timetz", "timestamp", "timestamptz", "interval" -> checkTime(type, text, invalid);
            case "regclass" -> name(text).ifPresent(this::requireRelation);
            case "regproc" -> name(text).ifPresent(this::requireFunction);
            case "regnamespace" -> name(text).ifPresent(this::requireSchema);
            default -> {
                Pattern shape = SHAPES.get(type.name());
                require(shape == null || shape.matcher(text).matches(), invalid, text);
            }
        }
    }

    private void checkRange(PgType type, String text) {
        Matcher range = RANGE.matcher(text);
        require(range.matches(), "malformed range literal", text);
        for (int bound = 1; bound <= 2; bound++) {
            String value = range.group(bound);
            if (value != null && !value.isEmpty() && !value.contains("\"") && !value.contains("\\")) {
                check(type.subtype(), value);
            }
        }
    }

    /** Only a date that starts with a year of four digits means the same under each DateStyle. */
    private static void checkTime(PgType type, String text, String invalid) {
        // ISO 8601 lets an interval be as short as "PT".
        if (!MAY_BE_TIME.matcher(text).find() && !(type.oid() == Oid.INTERVAL && text.startsWith("P"))) {
            throw new BindException("22007", invalid + ": \"" + text + "\"");
        }
        Matcher date = ISO_DATE.matcher(text);
        Matcher time = ISO_TIME.matcher(text);
        boolean badDate = date.lookingAt()
                && (field(date, 1) == 0
                        || field(date, 2) < 1
                        || field(date, 2) > 12
                        || !YearMonth.of(field(date, 1), field(date, 2)).isValidDay(field(date, 3)));
        boolean badTime = time.find() && (field(time, 1) > 24 || field(time, 2) > 59 || field(time, 3) > 60);
        if (type.oid() != Oid.INTERVAL && (badDate || badTime)) {
            throw new BindException("22008", "date/time field value out of range: \"" + text + "\"");
        }
    }

    private static int field(Matcher found, int group) {
        return Integer.parseInt(found.group(group));
    }

    private static boolean mayBeJson(String text) {
        try (JsonParser parser = JSON.createParser(text)) {
            if (parser.nextToken() == null) {
                return false;
            }
            parser.skipChildren().finishToken();
            return parser.nextToken() == null;
        } catch (StreamConstraintsException beyondJacksonsLimits) {
            return true;
        } catch (IOException malformed) {
            return false;
        }
    }

    /** Returns the name in a literal. It gives none for an OID, and for a name that SQL would have to quote. */
    private static Optional<QualifiedName> name(String text) {
        try {
            return Parser.parseExpression(text) instanceof ColumnRef column && !column.star()
                    ? Optional.of(new QualifiedName(column.names()))
                    : Optional.empty();
        } catch (SqlSyntaxException noPlainName) {
            return Optional.empty();
        }
    }

    private void requireRelation(QualifiedName name) {
        new CatalogNames(catalog, searchPath).requireRelationOrIndex(name);
    }

    private void requireFunction(QualifiedName name) {
        new CatalogNames(catalog, searchPath).requireFunction(name);
    }

    private void requireSchema(QualifiedName name) {
        new CatalogNames(catalog, searchPath).requireSchema(name.name());
    }

    private static void require(boolean isValid, String message, String text) {
        if (!isValid) {
            throw new BindException(INVALID_TEXT, message + ": \"" + text + "\"");
        }
    }

    private static Map.Entry<String, Pattern> shape(String type, String pattern) {
        return Map.entry(type, Pattern.compile(pattern));
    }
}
