package dev.neki.server.frontend.login;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.HashMap;
import java.util.Map;

/** Counts this router's clients against its own limit and those of their roles and databases. */
final class ClientSlots {
    private final int maxClients;
    private final Map<String, Integer> byRole = new HashMap<>();
    private final Map<String, Integer> byDatabase = new HashMap<>();
    private int clients;

    ClientSlots(int maxClients) {
        this.maxClients = maxClients;
    }

    static PostgresException full() {
        return new PostgresException(SqlState.TOO_MANY_CONNECTIONS, "sorry, too many clients already");
    }

    /** Throws if the router is full, so that a login which cannot succeed costs no work. */
    synchronized void checkRoom() {
        if (clients >= maxClients) {
            throw full();
        }
    }

    /** Takes a slot, or throws. */
    synchronized void take(Account account) {
        checkRoom();
        check(byRole, "role", account.role(), account.roleLimit());
        check(byDatabase, "database", account.database(), account.databaseLimit());
        count(account.role(), account.database(), 1);
    }

    synchronized void release(String role, String database) {
        count(role, database, -1);
    }

    private void count(String role, String database, int change) {
        clients += change;
        byRole.merge(role, change, (before, added) -> before + added == 0 ? null : before + added);
        byDatabase.merge(database, change, (before, added) -> before + added == 0 ? null : before + added);
    }

    private static void check(Map<String, Integer> counts, String kind, String name, int limit) {
        if (limit >= 0 && counts.getOrDefault(name, 0) >= limit) {
            throw new PostgresException(
                    SqlState.TOO_MANY_CONNECTIONS, "too many connections for " + kind + " \"" + name + "\"");
        }
    }
}
