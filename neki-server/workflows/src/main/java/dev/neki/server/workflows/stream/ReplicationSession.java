package dev.neki.server.workflows.stream;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.pgwire.Values;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.replication.ReplicationClient;
import dev.neki.server.engine.replication.WalSender;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.stream.slot.Cuts;
import dev.neki.server.workflows.stream.slot.Positions;
import dev.neki.server.workflows.stream.slot.SlotCreation;
import dev.neki.server.workflows.stream.slot.SlotLease;
import dev.neki.server.workflows.stream.slot.SlotTable;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the replication commands of one connection. */
final class ReplicationSession implements WalSender {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicationSession.class);
    private static final int TEXT = 25;
    private static final int BIGINT = 20;

    private final Cluster cluster;
    private final ReplicationClient client;
    private final Path spillDirectory;
    private final SlotCreations creations;
    private final Map<String, SlotLease> temporarySlots = new HashMap<>();
    private volatile Interruptions interruptions = new Interruptions();
    private @Nullable AdminTransaction exporter;

    ReplicationSession(Cluster cluster, ReplicationClient client, Path spillDirectory, SlotCreations creations) {
        this.cluster = cluster;
        this.client = client;
        this.spillDirectory = spillDirectory;
        this.creations = creations;
    }

    @Override
    public boolean accept(String query) {
        AdminTransaction ended = exporter;
        exporter = null;
        if (ended != null) {
            Thread.startVirtualThread(() -> creations.endExport(ended));
        }
        interruptions = new Interruptions();
        return CommandParser.isCommand(query);
    }

    @Override
    public void run(String text) {
        client.session().block().requireNotFailed();
        switch (CommandParser.parse(text)) {
            case ReplicationCommand.IdentifySystem identify -> identify();
            case ReplicationCommand.CreateSlot create -> create(create);
            case ReplicationCommand.AlterSlot alter -> alter(alter);
            case ReplicationCommand.DropSlot drop -> drop(drop);
            case ReplicationCommand.Start start -> start(start);
        }
    }

    @Override
    public void cancel(Diagnostic reason) {
        interruptions.end(reason);
    }

    @Override
    public void close() {
        if (exporter != null) {
            creations.endExport(exporter);
        }
        for (SlotLease lease : temporarySlots.values()) {
            try {
                lease.drop();
            } catch (PostgresException unreachable) {
                LOG.debug("cannot yet drop a temporary slot: {}", unreachable.getMessage());
            }
        }
    }

    /** The cluster has the authoritative shard's identifier, and its positions are all on one timeline. */
    private void identify() {
        String system = admin().column(cluster.authoritative(), "SELECT system_identifier FROM pg_control_system()")
                .getFirst();
        String position = Positions.format(new Cuts(cluster, admin()).lastPosition());
        client.send(new BackendMessage.RowDescription(List.of(
                text("systemid"),
                ColumnDescription.of("timeline", BIGINT, Long.BYTES),
                text("xlogpos"),
                text("dbname"))));
        client.send(new BackendMessage.DataRow(
                Values.ofText(system, "1", position, client.login().database())));
        complete("IDENTIFY_SYSTEM");
    }

    private void create(ReplicationCommand.CreateSlot command) {
        CommandOptions given = command.options();
        given.allow("snapshot", "two_phase", "failover");
        SlotCreation.requirePgoutput(command.plugin());
        SlotTable.Options options = new SlotTable.Options(
                command.temporary(), given.flag("two_phase", false), given.flag("failover", false));
        String snapshot = given.oneOf("snapshot", "export", "use", "nothing");
        checkTransaction(snapshot);
        SlotCreation.Created created = creations.create(admin(), command.name(), options, client.processId());
        String position = Positions.format(created.lease().slot().confirmed());
        handOver(created, snapshot);
        if (options.temporary()) {
            temporarySlots.put(command.name(), created.lease());
        } else {
            created.lease().close();
        }
        client.send(new BackendMessage.RowDescription(
                List.of(text("slot_name"), text("consistent_point"), text("snapshot_name"), text("output_plugin"))));
        client.send(new BackendMessage.DataRow(Values.ofText(
                command.name(), position, snapshot.equals("export") ? created.snapshot() : null, command.plugin())));
        complete("CREATE_REPLICATION_SLOT");
    }

    private void checkTransaction(String snapshot) {
        Transaction transaction = client.session().transaction();
        String problem = null;
        if (snapshot.equals("export") && inBlock()) {
            problem = "must not be called inside a transaction";
        } else if (snapshot.equals("use") && !inBlock()) {
            problem = "must be called inside a transaction";
        } else if (snapshot.equals("use") && transaction.characteristics().isolation() != Isolation.REPEATABLE_READ) {
            problem = "must be called in REPEATABLE READ isolation mode transaction";
        } else if (inBlock() && transaction.hasQueried()) {
            // Creating the slot would wait for the transaction, if that has written.
            problem = "must be called before any query";
        }
        if (problem != null) {
            throw new PostgresException(
                    SqlState.ACTIVE_SQL_TRANSACTION,
                    "CREATE_REPLICATION_SLOT ... (SNAPSHOT '" + snapshot + "') " + problem);
        }
    }

    /** Keeps the slot's snapshot until the next query, gives it to the session's transaction, or gives it up. */
    private void handOver(SlotCreation.Created created, String snapshot) {
        if (snapshot.equals("export")) {
            exporter = created.exporter();
            return;
        }
        try {
            if (snapshot.equals("use")) {
                client.query("SET TRANSACTION SNAPSHOT " + Quoting.string(created.snapshot()));
            }
        } catch (RuntimeException failure) {
            created.lease().drop();
            throw failure;
        } finally {
            creations.endExport(created.exporter());
        }
    }

    private void alter(ReplicationCommand.AlterSlot command) {
        CommandOptions given = command.options();
        given.allow("two_phase", "failover");
        withLease(
                command.name(),
                lease -> lease.alter(
                        given.flag("two_phase", lease.slot().twoPhase()),
                        given.flag("failover", lease.slot().failover())));
        complete("ALTER_REPLICATION_SLOT");
    }

    private void drop(ReplicationCommand.DropSlot command) {
        while (true) {
            try {
                withLease(command.name(), SlotLease::drop);
                break;
            } catch (PostgresException failure) {
                if (!command.waits() || !failure.sqlState().equals(SqlState.OBJECT_IN_USE)) {
                    throw failure;
                }
            }
            interruptions.check();
        }
        temporarySlots.remove(command.name());
        complete("DROP_REPLICATION_SLOT");
    }

    private void start(ReplicationCommand.Start command) {
        if (inBlock()) {
            throw new PostgresException(
                    SqlState.ACTIVE_SQL_TRANSACTION, "START_REPLICATION cannot run inside a transaction block");
        }
        ConsumerSettings settings = ConsumerSettings.read(client, command.options());
        withLease(command.slot(), lease -> {
            if (!lease.slot().database().equals(client.login().database())) {
                throw new PostgresException(
                        SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                        "replication slot \"" + command.slot() + "\" was not created in this database");
            }
            new Streaming(cluster, client, lease, settings, spillDirectory).run(command.position());
        });
        complete("COPY 0");
        complete("START_REPLICATION");
    }

    private void withLease(String name, Consumer<SlotLease> work) {
        SlotLease kept = temporarySlots.get(name);
        if (kept != null) {
            work.accept(kept);
            return;
        }
        try (SlotLease lease = new SlotTable(cluster).acquire(name, client.processId())) {
            work.accept(lease);
        }
    }

    private boolean inBlock() {
        return client.session().block().status() != TransactionStatus.IDLE;
    }

    private AdminDatabase admin() {
        return AdminDatabase.of(cluster, client.login().database(), interruptions);
    }

    private void complete(String tag) {
        client.send(new BackendMessage.CommandComplete(tag));
    }

    private static ColumnDescription text(String name) {
        return ColumnDescription.of(name, TEXT, -1);
    }
}
