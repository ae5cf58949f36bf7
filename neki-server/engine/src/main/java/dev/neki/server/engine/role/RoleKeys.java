package dev.neki.server.engine.role;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.RoleOption;
import dev.neki.parser.ast.RoleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.scram.ScramVerifier;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.transactionblock.SessionShards;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The latest SCRAM ClientKey of each role, so that its sessions can still open connections after its password has
 * changed. Roles are known by OID: one that is dropped and made again is another.
 */
public final class RoleKeys {
    private static final String VERIFIERS =
            "SELECT oid, rolpassword FROM pg_catalog.pg_authid WHERE rolname = $1::pg_catalog.name";

    private final Map<String, AtomicReference<String>> byRole = new ConcurrentHashMap<>();

    /** Takes the key with which a role has just logged in, and returns where its latest is from now on. */
    public Supplier<String> learn(String roleOid, String clientKey) {
        AtomicReference<String> latest = byRole.computeIfAbsent(roleOid, absent -> new AtomicReference<>(clientKey));
        latest.set(clientKey);
        return () -> requireNonNull(latest.get());
    }

    /** Has the key of a password that a statement sets learnt when its transaction commits. */
    public void watch(Statement statement, SettingValues settings, SessionShards session) {
        if (statement instanceof RoleStatement.AlterRole alter) {
            String role = switch (alter.role().kind()) {
                case NAMED, PUBLIC -> String.valueOf(alter.role().name());
                case CURRENT_ROLE, CURRENT_USER -> settings.currentUser();
                case SESSION_USER -> settings.get("session_authorization");
            };
            for (RoleOption.Password option : Trees.findAll(alter, RoleOption.Password.class)) {
                String password = option.password();
                if (password != null) {
                    session.transaction()
                            .hook(Changes.class, () -> new Changes(session))
                            .passwords
                            .add(Map.entry(role, password));
                }
            }
        }
    }

    /** Checks each password against what was committed, so that one which was rolled back teaches nothing. */
    private final class Changes implements TransactionHook {
        private static final Logger LOG = LoggerFactory.getLogger(RoleKeys.class);

        private final SessionShards session;
        private final List<Map.Entry<String, String>> passwords = new ArrayList<>();

        Changes(SessionShards session) {
            this.session = session;
        }

        @Override
        public void afterEnd(boolean committed) {
            try {
                if (committed) {
                    passwords.forEach(change -> learnIfSet(change.getKey(), change.getValue()));
                }
            } catch (PostgresException unreachable) {
                LOG.debug("cannot read a new password's verifier: {}", unreachable.getMessage());
            }
        }

        private void learnIfSet(String role, String password) {
            ShardResult found = session.internalSql()
                    .query(session.authoritative(), session.database(), VERIFIERS, Bindings.ofText(role));
            for (List<@Nullable String> row : found.text()) {
                ScramVerifier.parse(String.valueOf(row.get(1)))
                        .flatMap(verifier -> verifier.check(password))
                        .ifPresent(key -> learn(
                                requireNonNull(row.get(0)), Base64.getEncoder().encodeToString(key.array())));
            }
        }
    }
}
