package dev.neki.server.frontend.login;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.scram.ScramVerifier;
import java.util.Set;

/**
 * What the authoritative shard says about one role and one database. Only the verifier's salt may show before the client
 * has proved its password.
 *
 * @param verifier one that no password matches, if the role does not exist or has no valid SCRAM password
 * @param roleLimit the most clients that the role may have, or a negative number for any
 * @param databaseLimit the same for the database
 */
record Account(
        String role,
        String roleOid,
        String database,
        ScramVerifier verifier,
        Set<String> memberOf,
        Admission admission,
        int roleLimit,
        int databaseLimit) {

    /** Whether the role may enter the database, or the first reason that Postgres would give why not. */
    enum Admission {
        WELCOME,
        NO_LOGIN,
        NO_DATABASE,
        INVALID_DATABASE,
        CLOSED_DATABASE,
        NO_CONNECT
    }

    /** Throws unless the role may enter. */
    void checkAdmission() {
        switch (admission) {
            case WELCOME -> {}
            case NO_LOGIN ->
                throw new PostgresException(
                        SqlState.INVALID_AUTHORIZATION_SPECIFICATION,
                        "role \"" + role + "\" is not permitted to log in");
            case NO_DATABASE ->
                throw new PostgresException(
                        SqlState.INVALID_CATALOG_NAME, "database \"" + database + "\" does not exist");
            case INVALID_DATABASE ->
                throw Diagnostic.error(
                                SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                                "cannot connect to invalid database \"" + database + "\"")
                        .withHint("Use DROP DATABASE to drop invalid databases.")
                        .toException();
            case CLOSED_DATABASE ->
                throw new PostgresException(
                        SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                        "database \"" + database + "\" is not currently accepting connections");
            case NO_CONNECT ->
                throw Diagnostic.error(
                                SqlState.INSUFFICIENT_PRIVILEGE, "permission denied for database \"" + database + "\"")
                        .withDetail("User does not have CONNECT privilege.")
                        .toException();
        }
    }
}
