package dev.neki.planner.plan;

/** When the router must act on the keys that a statement changes, for the constraints that span shards. */
public enum ConstraintMaintenance {
    /** The statement can change no such key. */
    NONE,
    /** It can change only keys that are initially deferred. */
    AT_COMMIT,
    /** As soon as it has run. */
    AT_ONCE;

    /** Returns the sooner of the two. */
    public ConstraintMaintenance and(ConstraintMaintenance other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
