package dev.neki.server.coordinator.participant;

/**
 * A savepoint. The shards know it by its number, and not by the client's name for it.
 *
 * @param number unique within a session, so that a client may use a name twice
 * @param characteristics those that a release or a rollback restores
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
