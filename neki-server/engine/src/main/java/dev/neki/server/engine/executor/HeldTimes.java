package dev.neki.server.engine.executor;

import com.google.common.collect.ImmutableSet;
import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.server.engine.query.TextRoundTrip;
import dev.neki.server.engine.routine.RoutineHost;
import dev.neki.server.engine.settings.SettingValues;
import java.util.EnumSet;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Guards interpreted code's dates and intervals, which it keeps as text. Any style reads what the default styles print. But
 * {@code 02.01.2027} and {@code -1 2:00:00} mean the same only for as long as their own styles are in force.
 */
final class HeldTimes {
    private enum Style {
        DATES("datestyle", ImmutableSet.of(Oid.DATE, Oid.TIMESTAMP, Oid.TIMESTAMPTZ)),
        INTERVALS("intervalstyle", ImmutableSet.of(Oid.INTERVAL));

        private final String setting;
        private final ImmutableSet<Integer> types;

        Style(String setting, ImmutableSet<Integer> types) {
            this.setting = setting;
            this.types = types;
        }

        /** Whether one of these types has text that only this style reads right. */
        boolean binds(SettingValues printed, IntStream held, Catalog catalog) {
            boolean ambiguous = this == DATES
                    ? !StatementContext.forEvaluator(printed).isoDates()
                    : printed.get(setting).equals("sql_standard");
            return ambiguous
                    && held.anyMatch(type -> TextRoundTrip.holds(catalog, type, part -> types.contains(part.oid())));
        }

        boolean differs(SettingValues before, SettingValues after) {
            return !before.get(setting).equals(after.get(setting));
        }
    }

    private final Set<Style> binding = EnumSet.noneOf(Style.class);

    /** Takes note of the types of values that the code has read, or has been given, under these settings. */
    void hold(int[] types, SettingValues printed, Catalog catalog) {
        for (Style style : Style.values()) {
            if (style.binds(printed, IntStream.of(types), catalog)) {
                binding.add(style);
            }
        }
    }

    /** Throws if the code has changed a style that its values depend on. */
    void requireReadable(SettingValues before, SettingValues after) {
        if (binding.stream().anyMatch(style -> style.differs(before, after))) {
            throw outdated();
        }
    }

    /** Throws if a routine's SET clauses would change the meaning of its arguments or of its result. */
    static void requireReadable(PgFunction routine, SettingValues outside, SettingValues inside, Catalog catalog) {
        for (Style style : Style.values()) {
            IntStream result = IntStream.of(routine.result());
            // The result of a trigger's function stands for the rows that it is given too.
            IntStream given = IntStream.concat(
                    routine.argumentTypes().stream().mapToInt(Integer::intValue), IntStream.of(routine.result()));
            if (style.differs(outside, inside)
                    && (style.binds(outside, given, catalog) || style.binds(inside, result, catalog))) {
                throw outdated();
            }
        }
    }

    private static RuntimeException outdated() {
        return RoutineHost.outdatedValue("a DateStyle other than ISO, or the IntervalStyle sql_standard");
    }
}
