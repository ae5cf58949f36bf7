package dev.neki.server.coordinator.participant;

/** A statement whose result nobody needs, so that it can wait and be sent ahead of a shard's next request. */
public sealed interface PreludeStatement {
    public String sql();

    /** Opens a savepoint. */
    record CreateSavepoint(long number) implements PreludeStatement {
        @Override
        public String sql() {
            return "SAVEPOINT s" + number;
        }
    }

    /** Changes the access mode. Unlike other settings, READ ONLY ends with the savepoint in which it was set. */
    public record SetAccessMode(boolean readOnly) implements PreludeStatement {
        @Override
        public String sql() {
            return readOnly ? "SET TRANSACTION READ ONLY" : "SET TRANSACTION READ WRITE";
        }
    }

    /** Any other statement, such as SET LOCAL. The coordinator does not look into its text. */
    public record Opaque(String sql) implements PreludeStatement {}
}
