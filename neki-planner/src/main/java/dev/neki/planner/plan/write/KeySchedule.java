package dev.neki.planner.plan.write;

import java.util.Set;

/**
 * What the router does so that a write's keys are checked, and their actions run, when Postgres would do so: at the end of the
 * client's statement, however many statements the shards run for it.
 *
 * @param postponed the OIDs of foreign keys that the shards usually check themselves, and whose changes they only note now
 * @param referenced those of them whose referenced rows the write may delete or give another key
 * @param actedOnByRouter the OIDs of the tables on which the router runs actions row by row, because of their triggers or defaults
 * @param deferring the OIDs of the tables whose deferrable unique and exclusion constraints must wait for the statement's end
 */
public record KeySchedule(
        Set<Integer> postponed, Set<Integer> referenced, Set<Integer> actedOnByRouter, Set<Integer> deferring) {
    /** Leaves every key to whoever usually checks it. */
    public static final KeySchedule USUAL = new KeySchedule(Set.of(), Set.of(), Set.of(), Set.of());

    public KeySchedule {
        postponed = Set.copyOf(postponed);
        referenced = Set.copyOf(referenced);
        actedOnByRouter = Set.copyOf(actedOnByRouter);
        deferring = Set.copyOf(deferring);
    }

    public boolean isUsual() {
        return equals(USUAL);
    }
}
