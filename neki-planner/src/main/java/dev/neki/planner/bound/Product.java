package dev.neki.planner.bound;

/**
 * One of the statements that rules make of a write.
 *
 * @param applied whether its own relation has rules that the router has applied, and that the shards must therefore not
 */
public record Product(Rel root, Product.Origin origin, boolean applied) {
    /** Where a statement comes from, which decides whether the client gets its command tag. */
    public enum Origin {
        ORIGINAL,
        INSTEAD,
        ALSO
    }

    /** Returns the statement without its WITH clause. */
    public Rel body() {
        return root instanceof Rel.With with ? with.body() : root;
    }
}
