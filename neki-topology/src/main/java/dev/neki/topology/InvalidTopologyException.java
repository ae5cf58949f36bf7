package dev.neki.topology;

/** A topology document that cannot be used. The message is one line: the JSON path, then the cause. */
public final class InvalidTopologyException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String path;

    /** Takes the JSON path of the fault, which is {@code $} for the whole document. */
    public InvalidTopologyException(String path, String cause) {
        super(path + ": " + cause);
        this.path = path;
    }

    /** Returns where the fault is, such as {@code $.shard_groups[1].key_ranges[0].end}. */
    public String path() {
        return path;
    }
}
