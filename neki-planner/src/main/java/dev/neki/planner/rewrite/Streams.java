package dev.neki.planner.rewrite;

/** Says when {@link StreamJoins} may rewrite one statement, and notes what it has done. */
public final class Streams {
    /** Which limits get a stream. */
    public enum Choice {
        NONE,
        /** Those for which it is estimated to cost less. */
        CHEAPER,
        /** Also those for which it is not, if trying costs little beside the other way. */
        WORTH_TRYING
    }

    private Choice choice = Choice.CHEAPER;
    private double largestDriver;
    private boolean passedOver;

    public Choice choice() {
        return choice;
    }

    public void choose(Choice chosen) {
        choice = chosen;
    }

    /** Notes that a table of so many rows drives a stream. */
    void drivenBy(double rows) {
        largestDriver = Math.max(largestDriver, rows);
    }

    /** Returns the rows of the largest table that drives a stream, or 0 if none does. */
    public double largestDriver() {
        return largestDriver;
    }

    /** Tells whether to make a stream that is only worth trying, and otherwise notes that there was one. */
    boolean tries() {
        passedOver = choice != Choice.WORTH_TRYING;
        return !passedOver;
    }

    /** Whether {@link Choice#WORTH_TRYING} would have given one more stream. */
    public boolean hasPassedOver() {
        return passedOver;
    }
}
