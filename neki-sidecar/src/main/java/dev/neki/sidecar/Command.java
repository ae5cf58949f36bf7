package dev.neki.sidecar;

/** One protocol message of a {@link Request}. There is no Parse: the sidecar adds one where the connection needs it. */
public sealed interface Command {
    /**
     * Opens a portal. A SELECT takes its locks and its snapshot here.
     *
     * @param arguments the rest of a Bind message: parameter formats, values and result formats. Nobody changes it
     */
    @SuppressWarnings("ArrayRecordComponent") // Raw protocol bytes, never compared.
    record Bind(String portal, ShardStatement statement, byte[] arguments) implements Command {}

    /** Runs a portal, for at most {@code maxRows} rows unless that is 0. */
    record Execute(String portal, int maxRows) implements Command {
        /** Runs the unnamed portal to its end. */
        public static final Execute UNNAMED = new Execute("", 0);
    }

    /** Asks for ParameterDescription, then RowDescription or NoData. */
    record DescribeStatement(ShardStatement statement) implements Command {}

    /** Asks for RowDescription or NoData. */
    record DescribePortal(String portal) implements Command {}

    /** Closes a portal. */
    record ClosePortal(String portal) implements Command {}

    /** A simple query, which may hold several statements or start a COPY. */
    record Query(String sql) implements Command {}
}
