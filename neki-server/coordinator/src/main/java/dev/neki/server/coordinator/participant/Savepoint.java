package dev.neki.server.coordinator.participant;

/**
 * A savepoint, as the shards know it.
 *
 * @param number grows within a session, so that a client may use a name twice
 * @param characteristics those that its end restores
 */
public record Savepoint(long number, Characteristics characteristics) {
    public PreludeStatement create() {
        return new PreludeStatement.CreateSavepoint(number);
    }

    public PreludeStatement release() {
        return new PreludeStatement.Opaque("RELEASE s" + number);
    }

    public String rollBack() {
        return "ROLLBACK TO s" + number;
    }
}
