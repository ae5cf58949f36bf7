package dev.neki.server.coordinator.participant;

import java.util.List;

/** A statement whose result nobody needs, so that it can wait and be sent ahead of a shard's next request. */
public sealed interface PreludeStatement {
    public String sql();

    /** Adds it to those that are waiting. */
    default void addTo(List<PreludeStatement> waiting) {
        waiting.add(this);
    }

    /**
     * Gives a setting a value that depends on no earlier one. So it replaces such a statement that is still waiting, and a routine
     * with a SET clause can be called any number of times.
     */
    record SetLocal(String name, String sql) implements PreludeStatement {
        @Override
        public void addTo(List<PreludeStatement> waiting) {
            for (int index = waiting.size() - 1;
                    index >= 0 && waiting.get(index) instanceof SetLocal earlier;
                    index--) {
                if (earlier.name().equals(name)) {
                    waiting.remove(index);
                    break;
                }
            }
            waiting.add(this);
        }
    }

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
