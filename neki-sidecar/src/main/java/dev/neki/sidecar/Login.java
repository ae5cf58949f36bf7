package dev.neki.sidecar;

/** Whom a connection logs in as. Connections are shared among equal logins only. */
public sealed interface Login {
    String database();

    /** Whether both are one role in one database, whose password may have changed in between. */
    default boolean isSameRole(Login other) {
        return (this instanceof Client own && other instanceof Client client)
                ? own.role().equals(client.role()) && own.database().equals(client.database())
                : equals(other);
    }

    /**
     * A client's own role.
     *
     * @param clientKey the SCRAM ClientKey recovered from the client's proof, in Base64
     */
    record Client(String database, String role, String clientKey) implements Login {
        @Override
        public String toString() {
            return role + "@" + database;
        }
    }

    /**
     * The sidecar's own superuser, for the router's own work. Its connections have slots that clients cannot take, and
     * a fixed search path of {@code pg_catalog} whatever the database's defaults are.
     */
    record Internal(String database) implements Login {}

    /** The same superuser, to hear notifications for a router's clients. Its connections count as the clients'. */
    record Listening(String database) implements Login {}
}
