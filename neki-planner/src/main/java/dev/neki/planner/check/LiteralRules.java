package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.neki.eval.type.Types;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.translate.Literals;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rejects the literals that no session of Postgres could read, whatever its DateStyle or locale. It passes any that are in doubt. */
record LiteralRules(Catalog catalog, List<String> searchPath) {
    private static final String INVALID_TEXT = "22P02";
    private static final JsonFactory JSON = new JsonFactory();

    private static final String BOUND = "(?:[^\"\\\\,)\\]]|\\\\.|\"(?:[^\"\\\\]|\\\\.)*+\")*+";
    private static final Pattern RANGE =
            Pattern.compile("(?is)\\s*(?:empty|[(\\[](" + BOUND + "),(" + BOUND + ")[)\\]])\\s*");
    private static final Pattern ARRAY = Pattern.compile("(?s)\\s*(?:\\[.*=\\s*)?\\{.*}\\s*");
    private static final Pattern HEX_BYTES = Pattern.compile("\\\\x(?:\\s*+\\p{XDigit}{2})*+\\s*");
    private static final Pattern COMPOSITE = Pattern.compile("(?s)\\s*\\(.*\\)\\s*");

    private static final Pattern PLAIN_ARRAY = Pattern.compile("\\s*\\{([^{}\"\\\\]*)}\\s*");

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
                    checkArray(type, text);
                } else if (type.isBuiltIn() && ObjectLiterals.TYPES.contains(type.name())) {
                    new ObjectLiterals(new CatalogNames(catalog, searchPath)).check(type.name(), text);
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
            case "date", "time", "timetz", "timestamp", "timestamptz" -> DateTimeLiterals.check(type, text);
            case "interval" -> DateTimeLiterals.checkInterval(text);
            case "jsonpath" -> JsonPathSyntax.check(text);
            case "bytea" -> checkBytes(text);
            case "xml" -> XmlLiterals.check(text);
            default -> require(LiteralShapes.fits(type.name(), text), invalid, text);
        }
    }

    private static void checkBytes(String text) {
        rejectIf(
                text.startsWith("\\x") && !HEX_BYTES.matcher(text).matches(),
                Rejections.INVALID_PARAMETER_VALUE,
                "invalid hexadecimal data: \"%s\"",
                text);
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
        if (type.isBuiltIn() && range.group(1) != null) {
            Optional<Object> upper = Literals.parse(type.subtype(), range.group(2));
            Literals.parse(type.subtype(), range.group(1))
                    .ifPresent(lower -> rejectIf(
                            upper.isPresent()
                                    && Types.find(type.subtype()).orElseThrow().compare(lower, upper.get()) > 0,
                            "22000",
                            "range lower bound must be less than or equal to range upper bound"));
        }
    }

    /** The elements are read only from an array of one dimension that has no quotes. */
    private void checkArray(PgType type, String text) {
        require(ARRAY.matcher(text).matches(), "malformed array literal", text);
        Matcher plain = PLAIN_ARRAY.matcher(text);
        if (plain.matches() && !plain.group(1).isBlank() && type.delimiter() == ',') {
            for (String element : plain.group(1).split(",", -1)) {
                require(!element.isBlank(), "malformed array literal", text);
                if (!element.strip().equalsIgnoreCase("null")) {
                    check(type.element(), element.strip());
                }
            }
        }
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

    private static void require(boolean isValid, String message, String text) {
        if (!isValid) {
            throw new BindException(INVALID_TEXT, message + ": \"" + text + "\"");
        }
    }
}
