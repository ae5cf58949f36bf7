package dev.neki.server.workflows.stream;

/** A command of the replication protocol. */
sealed interface ReplicationCommand {
    record IdentifySystem() implements ReplicationCommand {}

    record CreateSlot(String name, boolean temporary, String plugin, CommandOptions options)
            implements ReplicationCommand {}

    record AlterSlot(String name, CommandOptions options) implements ReplicationCommand {}

    record DropSlot(String name, boolean waits) implements ReplicationCommand {}

    record Start(String slot, long position, CommandOptions options) implements ReplicationCommand {}
}
