package dev.neki.server.engine.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.neki.eval.Format;
import dev.neki.eval.type.ArrayText;
import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.clock.NowLiteral;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.clock.TransactionClock;
import dev.neki.server.engine.context.RowLiteral;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gives the router's time to parameters whose value is {@code now}, which each shard would read by its own clock. */
public final class NowParameters {
    private static final int MAX_LENGTH = 16;
    private static final DateTimeFormatter TEXT =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSxxx", Locale.ROOT);

    private NowParameters() {}

    /** Returns the bindings with that time written out, in the form that every date and time type reads. */
    public static Bindings resolve(
            Bindings bindings, Catalog catalog, Instant transactionTime, Supplier<String> timeZone) {
        if (!areIn(bindings)) {
            return bindings;
        }
        String zone = timeZone.get();
        boolean named = ZoneId.getAvailableZoneIds().contains(zone);
        Speller speller = new Speller(
                catalog, TEXT.format(transactionTime.atZone(named ? ZoneId.of(zone) : ZoneOffset.UTC)), named);
        return new Bindings(
                bindings.parameters().stream()
                        .map(each -> mayBeNow(each)
                                ? Bindings.Parameter.text(
                                        each.type(),
                                        speller.spell(each.type(), new String(requireNonNull(each.value()), UTF_8)))
                                : each)
                        .toList(),
                bindings.resultFormats());
    }

    /** Whether there may be such a parameter. */
    public static boolean areIn(Bindings bindings) {
        for (Bindings.Parameter parameter : bindings.parameters()) {
            if (mayBeNow(parameter)) {
                return true;
            }
        }
        return false;
    }

    private static boolean mayBeNow(Bindings.Parameter parameter) {
        byte[] value = parameter.value();
        if (value == null || parameter.format() != Format.TEXT) {
            return false;
        }
        if (!Catalog.isBuiltInOid(parameter.type())) {
            String text = new String(value, UTF_8);
            return NowLiteral.matches(text) || NowLiteral.isPartOf(text);
        }
        return (value.length <= MAX_LENGTH || NowLiteral.hasParts(parameter.type()))
                && NowLiteral.matches(parameter.type(), new String(value, UTF_8));
    }

    /**
     * Writes the time out in those parts of a value whose types read it.
     *
     * @param inSessionZone whether the time is in the session's zone, without which only {@code timestamptz} reads it right
     */
    private record Speller(Catalog catalog, String now, boolean inSessionZone) {
        private static final Pattern ROW =
                Pattern.compile("(?s)\\((?:[^\"\\\\)]|\\\\.|\"(?:[^\"\\\\]|\\\\.)*+\")*+\\)");

        @Nullable
        String spell(int oid, @Nullable String text) {
            if (text == null || catalog.findType(oid).isEmpty() || !NowLiteral.holdsTime(oid, catalog)) {
                return text;
            }
            PgType type = catalog.baseType(oid);
            if (NowLiteral.isReadBy(type.oid())) {
                return inSessionZone || type.oid() == Oid.TIMESTAMPTZ
                        ? NowLiteral.pattern(type.oid()).matcher(text).replaceAll(now)
                        : text;
            }
            if (!NowLiteral.isPartOf(text)) {
                return text;
            }
            if (type.kind() == PgType.Kind.COMPOSITE) {
                return inRow(catalog.relation(type.relation()).columns(), text.strip());
            }
            // That leaves a range of a user's, and an array with several dimensions or with bounds.
            List<@Nullable String> elements = Optional.of(text)
                    .filter(any -> type.isArray())
                    .flatMap(ArrayText::split)
                    .orElseThrow(TransactionClock::refusal);
            return elements.stream()
                    .map(element -> element == null
                            ? "NULL"
                            : ArrayText.inQuotes(requireNonNull(spell(type.element(), element))))
                    .collect(joining(",", "{", "}"));
        }

        /** A malformed row stays as it is, for Postgres to report. */
        private String inRow(List<Attribute> columns, String text) {
            List<@Nullable String> fields = ROW.matcher(text).matches() ? RowLiteral.parse(text) : List.of();
            if (fields.size() != columns.size()) {
                return text;
            }
            List<@Nullable String> spelled = new ArrayList<>();
            columns.forEach(column -> spelled.add(spell(column.type(), fields.get(spelled.size()))));
            return RowLiteral.print(spelled);
        }
    }
}
