package dev.neki.server.engine.sessioncommand;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.ValueFunction;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.server.engine.portal.Cursor;
import dev.neki.server.engine.portal.Portals;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingValues;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Puts a routine's SET clauses and its owner's rights in force for the time of a call, and then takes them back. */
public final class RoutineScopes {
    /** Settings that the router cannot put back. */
    private static final Pattern IRREVERSIBLE =
            Pattern.compile("seed|client_encoding|session_authorization|transaction_(isolation|read_only|deferrable)");

    private final SettingStatements statements;
    private final SessionSettings settings;
    private final Portals portals;

    RoutineScopes(SettingStatements statements, Portals portals) {
        this.statements = statements;
        this.settings = statements.settings();
        this.portals = portals;
    }

    /** Returns the session's portals, which a routine's cursors are among. */
    public Portals portals() {
        return portals;
    }

    /** Runs a routine's body. */
    public <T> T asRoutine(PgFunction routine, Supplier<T> body) {
        Map<String, String> clauses = new LinkedHashMap<>();
        for (String clause : routine.config()) {
            int equals = clause.indexOf('=');
            String name = clause.substring(0, equals).toLowerCase(Locale.ROOT);
            if (IRREVERSIBLE.matcher(name).matches()) {
                throw PostgresException.unsupported(
                        "the router cannot run " + routine.name() + ", which has a SET clause for " + name,
                        "Set it before the call.");
            }
            clauses.put(name, clause.substring(equals + 1));
        }
        return run(routine.definer(), clauses, body);
    }

    /** Runs work as if it were the body of a SECURITY DEFINER routine of a role's. */
    public <T> T asRole(String role, Supplier<T> work) {
        return run(role, Map.of(), work);
    }

    static PostgresException cannotSet(String name) {
        return new PostgresException(
                SqlState.INSUFFICIENT_PRIVILEGE,
                "cannot set parameter \"" + name + "\" within security-definer function");
    }

    private <T> T run(@Nullable String owner, Map<String, String> clauses, Supplier<T> body) {
        SessionSettings.Saved saved = settings.enterRoutine(owner);
        SettingValues before = saved.settings();
        boolean switches = !before.currentUser().equals(settings.current().currentUser());

        try {
            // Even a value that seems to be in force is sent: the caller's code may have changed it on a connection.
            clauses.forEach(statements::setForRoutine);
            T result = switches
                    ? statements.session().transaction().hiddenTraces().removeAfter(() -> withCursorsRead(body))
                    : body.get();
            // Without a helper, no shard knows that the code which it has run is in a definer.
            if (owner != null && !settings.current().roleOfConnections().equals(before.roleOfConnections())) {
                throw cannotSet("role");
            }

            return result;
        } finally {
            List.copyOf(clauses.keySet()).reversed().forEach(name -> restore(name, before));
            settings.leaveRoutine(saved);
        }
    }

    private <T> T withCursorsRead(Supplier<T> body) {
        long earlier = portals.count();
        T result = body.get();
        portals.finishReading(earlier, this::requireSameForCaller);
        return result;
    }

    /** As in Postgres, a SET without LOCAL in the body outlasts the clause. */
    private void restore(String name, SettingValues before) {
        if (!settings.isAssignedInRoutine(name)
                && !Objects.equals(
                        settings.current().overrides().get(name),
                        before.overrides().get(name))) {
            statements.restore(name, before);
        }
    }

    /**
     * Postgres computes a cursor's rows as whoever fetches them. The router reads them before the routine returns, since the
     * shards' cursors have rows that the caller must not see. That is the same unless the query can tell.
     */
    private void requireSameForCaller(Cursor cursor) {
        Statement query = requireNonNull(cursor.portal().prepared().text().syntax());
        Catalog catalog = statements.context().schema().catalog();
        boolean callsUsersCode = Trees.findAll(query, FunctionCall.class).stream()
                .flatMap(call -> catalog.functions(call.name().name()).stream())
                .anyMatch(function ->
                        !function.isBuiltIn() && function.extension() == null && !function.securityDefiner());
        boolean namesRole = Trees.findAll(query, ValueFunction.class).stream()
                .anyMatch(function -> function.toSql().matches("(?i)user|current_user|current_role"));
        if (callsUsersCode || namesRole || !Trees.findAll(query, Locking.class).isEmpty()) {
            throw PostgresException.unsupported(
                    "a SECURITY DEFINER routine that the router runs cannot leave a cursor open that locks rows, calls a user's"
                            + " function or reads current_user",
                    "Return the rows with RETURN QUERY.");
        }
    }
}
