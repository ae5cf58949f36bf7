package dev.neki.planner.bundle;

/** The kinds of value in a bundle. Each says which numbers follow it. */
enum Tag {
    /** None. */
    NULL,
    /** 0 or 1. */
    BOOLEAN,
    /** The value. */
    CHARACTER,
    /** The value. */
    INTEGER,
    /** The value's length, in the characters of the bundle's text. */
    STRING,
    /** The places of its name, and of the list of its components' names. */
    CLASS,
    /** The places of its class and of its name. */
    ENUM,
    /** The count of its elements, and their places. */
    LIST,
    /** The places of its class and of each component. */
    RECORD;

    @SuppressWarnings("EnumOrdinal") // The bundles ship with this class, and tests read them.
    int code() {
        return ordinal();
    }
}
