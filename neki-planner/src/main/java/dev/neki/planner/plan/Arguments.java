package dev.neki.planner.plan;

import org.jspecify.annotations.Nullable;

/** The values of a statement's parameters as the client bound them. Indexes start at 0, and text is UTF-8. */
public interface Arguments {
    /** The arguments of a statement without parameters. */
    Arguments NONE = new Arguments() {
        @Override
        public int count() {
            return 0;
        }

        @Override
        public boolean isBinary(int index) {
            throw new IndexOutOfBoundsException(index);
        }

        @Override
        public byte @Nullable [] value(int index) {
            throw new IndexOutOfBoundsException(index);
        }
    };

    /** Returns how many values there are. */
    int count();

    /** Whether the value is in binary format. */
    boolean isBinary(int index);

    /** Returns the value's bytes, which nobody changes, or null for SQL's null. */
    byte @Nullable [] value(int index);

    /**
     * Returns the value that a custom setting has on every shard for as long as the statement runs, or null if that is not known.
     *
     * @param name in lower case
     */
    default @Nullable String setting(String name) {
        return null;
    }
}
