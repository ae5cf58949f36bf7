package dev.neki.server.connectors.file;

import dev.neki.server.connectors.Options;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Rewrites numbers and dates, as a file's options say that they are spelled, in the forms that the router reads. */
final class TextValues {
    private static final Pattern NUMBER_TYPE =
            Pattern.compile("smallint|integer|bigint|real|double precision|numeric(\\(.*\\))?");
    private static final Pattern TIMESTAMP_TYPE = Pattern.compile("timestamp[^\\[]*");
    private static final Pattern STRING_TYPE = Pattern.compile("text|bpchar|character[^\\[]*");
    private static final Pattern THOUSANDS_OR_FRACTION = Pattern.compile("-?[1-9]\\d{0,2}\\.\\d{3}");
    private static final Pattern WITH_COMMA =
            Pattern.compile("[-+]?(\\d*|[1-9]\\d{0,2}([. '\\u00a0\\u202f]\\d{3})+)(,\\d+)?([eE][-+]?\\d+)?");
    private static final Pattern WITH_POINT =
            Pattern.compile("[-+]?(\\d*|[1-9]\\d{0,2}([, '\\u00a0\\u202f]\\d{3})+)(\\.\\d+)?([eE][-+]?\\d+)?");
    private static final Pattern GROUPING = Pattern.compile("[., '\\u00a0\\u202f]");

    private final @Nullable String decimal;
    private final @Nullable DateTimeFormatter dates;
    private final @Nullable DateTimeFormatter timestamps;
    private final boolean semicolons;

    /** Takes whether semicolons part the fields, which suggests that a point is not the decimal sign. */
    TextValues(Options options, boolean semicolons) {
        this.decimal = options.choice("decimal", ".", ",").orElse(null);
        this.dates = options.parsed("date_format", "a pattern such as 'dd.MM.yyyy'", TextValues::formatter)
                .orElse(null);
        this.timestamps = options.parsed(
                        "timestamp_format", "a pattern such as 'dd.MM.yyyy HH:mm'", TextValues::formatter)
                .orElse(null);
        this.semicolons = semicolons;
    }

    /** Whether a type holds the empty string. In any other an empty field is NULL. */
    static boolean isString(String type) {
        return STRING_TYPE.matcher(type).matches();
    }

    /** Returns the rewrite for a type. It throws {@link IllegalArgumentException}, whose message follows the value. */
    UnaryOperator<String> forType(String type) {
        if (NUMBER_TYPE.matcher(type).matches()) {
            return text -> number(text.strip());
        }
        DateTimeFormatter format =
                type.equals("date") ? dates : TIMESTAMP_TYPE.matcher(type).matches() ? timestamps : null;
        return format == null ? UnaryOperator.identity() : text -> time(text.strip(), format);
    }

    private String number(String text) {
        if (decimal == null) {
            if (text.indexOf(',') >= 0
                    || (semicolons && THOUSANDS_OR_FRACTION.matcher(text).matches())) {
                throw new IllegalArgumentException(
                        "needs the option decimal, ',' or '.', to say which is the decimal sign");
            }
            return text;
        }
        if (text.isEmpty()
                || !(decimal.equals(",") ? WITH_COMMA : WITH_POINT)
                        .matcher(text)
                        .matches()) {
            if (text.indexOf('.') < 0 && text.indexOf(',') < 0) {
                return text;
            }
            throw new IllegalArgumentException("is not a number with the decimal sign '" + decimal + "'");
        }
        int sign = text.indexOf(decimal);
        return sign < 0
                ? GROUPING.matcher(text).replaceAll("")
                : GROUPING.matcher(text.substring(0, sign)).replaceAll("") + "." + text.substring(sign + 1);
    }

    private static String time(String text, DateTimeFormatter format) {
        try {
            return format.parseBest(text, OffsetDateTime::from, LocalDateTime::from, LocalDate::from)
                    .toString();
        } catch (DateTimeParseException mismatch) {
            throw new IllegalArgumentException("does not match the option date_format or timestamp_format", mismatch);
        }
    }

    /** Strict, so that 31.02. is an error and not the month's last day. */
    private static DateTimeFormatter formatter(String pattern) {
        return new DateTimeFormatterBuilder()
                .parseCaseInsensitive()
                .appendPattern(pattern)
                .parseDefaulting(ChronoField.ERA, 1)
                .toFormatter(Locale.ENGLISH)
                .withResolverStyle(ResolverStyle.STRICT);
    }
}
