package dev.neki.server.engine.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.type.Oid;
import dev.neki.planner.clock.NowLiteral;
import dev.neki.server.coordinator.call.Bindings;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.function.Supplier;

/** Gives the router's time to parameters whose value is {@code now}, which each shard would read by its own clock. */
public final class NowParameters {
    private static final int MAX_LENGTH = 16;
    private static final DateTimeFormatter TEXT =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSxxx", Locale.ROOT);

    private NowParameters() {}

    /** Returns the bindings with that time written out, in the form that every date and time type reads. */
    public static Bindings resolve(Bindings bindings, Instant transactionTime, Supplier<String> timeZone) {
        if (!areIn(bindings)) {
            return bindings;
        }
        String zone = timeZone.get();
        boolean named = ZoneId.getAvailableZoneIds().contains(zone);
        String now = TEXT.format(transactionTime.atZone(named ? ZoneId.of(zone) : ZoneOffset.UTC));
        return new Bindings(
                bindings.parameters().stream()
                        .map(each -> isNow(each) && (named || each.type() == Oid.TIMESTAMPTZ)
                                ? Bindings.Parameter.text(
                                        each.type(),
                                        NowLiteral.pattern(each.type())
                                                .matcher(new String(requireNonNull(each.value()), UTF_8))
                                                .replaceAll(now))
                                : each)
                        .toList(),
                bindings.resultFormats());
    }

    /** Whether there is such a parameter. */
    public static boolean areIn(Bindings bindings) {
        for (Bindings.Parameter parameter : bindings.parameters()) {
            if (isNow(parameter)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isNow(Bindings.Parameter parameter) {
        byte[] value = parameter.value();
        return value != null
                && (value.length <= MAX_LENGTH || NowLiteral.hasParts(parameter.type()))
                && parameter.format() == Format.TEXT
                && NowLiteral.matches(parameter.type(), new String(value, UTF_8));
    }
}
