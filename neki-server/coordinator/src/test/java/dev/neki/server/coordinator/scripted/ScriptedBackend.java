package dev.neki.server.coordinator.scripted;

import dev.neki.pgwire.PostgresException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The transaction state of one connection, which follows the statements that it runs as a Postgres backend's does. */
final class ScriptedBackend {
    private static final Set<String> WRITING_TAGS =
            Set.of("INSERT", "UPDATE", "DELETE", "MERGE", "COPY", "CREATE", "ALTER", "DROP", "TRUNCATE");

    private final ScriptedShard shard;
    private final Storage storage;
    private final List<Storage.Change> changes = new ArrayList<>();
    private final List<OpenSavepoint> savepoints = new ArrayList<>();
    private byte status = 'I';

    private record OpenSavepoint(String name, int changesBefore) {}

    ScriptedBackend(ScriptedShard shard, Storage storage) {
        this.shard = shard;
        this.storage = storage;
    }

    /** Returns the status of ReadyForQuery. */
    byte status() {
        return status;
    }

    /** Throws if the transaction has failed and the statement does not end it. */
    void checkNotAborted(ReceivedStatement statement) {
        if (status == 'E' && !endsTransaction(statement) && !statement.sql().isBlank()) {
            throw new PostgresException(
                    "25P02", "current transaction is aborted, commands ignored until end of transaction block");
        }
    }

    /** Applies a statement's effect, and returns the scripted response unless the statement is a modeled one. */
    Response execute(ReceivedStatement statement, Response scripted) {
        String sql = statement.sql();
        if (endsTransaction(statement)) {
            return Response.ofTag(end(sql));
        } else if (statement.keyword().equals("BEGIN")) {
            status = 'T';
        } else if (statement.keyword().equals("SAVEPOINT")) {
            savepoints.add(new OpenSavepoint(lastWord(sql), changes.size()));
        } else if (statement.keyword().equals("RELEASE")) {
            savepoints.subList(savepointIndex(sql), savepoints.size()).clear();
        } else if (sql.startsWith("COMMIT PREPARED") || sql.startsWith("ROLLBACK PREPARED")) {
            storage.finishPrepared(literal(sql), sql.startsWith("COMMIT"));
            shard.resolveOrphans();
        } else if (sql.contains("SELECT __neki.decide(")) {
            changes.add(storage.decide(statement.parameter(1)));
        } else if (sql.startsWith("SELECT pg_neki.decide(")) {
            changes.add(storage.decide(statement.parameter(0)));
        } else if (sql.startsWith("SELECT __neki.settle(")) {
            return Response.ofValue(storage.settle(statement.parameter(0)) ? "t" : "f");
        } else if (WRITING_TAGS.contains(scripted.commandTag().split(" ", 2)[0])) {
            changes.add(new Storage.Write(sql));
        }
        return scripted;
    }

    /** Takes an error. One in COMMIT or PREPARE TRANSACTION rolls back, as does one outside a transaction block. */
    void fail(@Nullable ReceivedStatement statement) {
        if (status == 'I' || (statement != null && endsTransaction(statement))) {
            rollBack();
        } else {
            status = 'E';
        }
    }

    /** Commits an implicit transaction. */
    void sync() {
        if (status == 'I') {
            storage.commit(changes);
            changes.clear();
        }
    }

    void rollBack() {
        storage.rollBack(changes);
        reset();
    }

    private static boolean endsTransaction(ReceivedStatement statement) {
        String sql = statement.sql();
        return Set.of("COMMIT", "COMMIT AND CHAIN", "ROLLBACK").contains(sql)
                || sql.startsWith("ROLLBACK TO ")
                || sql.startsWith("PREPARE TRANSACTION ");
    }

    private String end(String sql) {
        if (sql.startsWith("ROLLBACK TO ")) {
            int index = savepointIndex(sql);
            List<Storage.Change> undone = changes.subList(savepoints.get(index).changesBefore(), changes.size());
            storage.rollBack(undone);
            undone.clear();
            savepoints.subList(index + 1, savepoints.size()).clear();
            status = 'T';
            return "ROLLBACK";
        }
        String tag;
        if (status == 'E' || sql.equals("ROLLBACK")) {
            storage.rollBack(changes);
            tag = "ROLLBACK";
        } else if (sql.startsWith("PREPARE")) {
            storage.prepare(literal(sql), changes);
            tag = "PREPARE TRANSACTION";
        } else {
            storage.commit(changes);
            tag = "COMMIT";
        }
        reset();
        if (sql.endsWith("AND CHAIN")) {
            status = 'T';
        }
        return tag;
    }

    private void reset() {
        changes.clear();
        savepoints.clear();
        status = 'I';
    }

    private int savepointIndex(String sql) {
        String name = lastWord(sql);
        int index = savepoints.stream().map(OpenSavepoint::name).toList().lastIndexOf(name);
        if (index < 0) {
            throw new PostgresException("3B001", "savepoint \"" + name + "\" does not exist");
        }
        return index;
    }

    private static String lastWord(String sql) {
        return sql.substring(sql.lastIndexOf(' ') + 1);
    }

    private static String literal(String sql) {
        return sql.substring(sql.indexOf('\'') + 1, sql.lastIndexOf('\''));
    }
}
