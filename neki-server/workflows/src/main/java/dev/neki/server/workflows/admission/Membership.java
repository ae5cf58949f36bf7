package dev.neki.server.workflows.admission;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ServerView;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.ShardIdentity;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks that a server is the shard of this cluster that it is taken for, and that it is like the authoritative shard. */
final class Membership {
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);

    private static final String VERIFIERS = """
            SELECT rolname, sha256(convert_to(rolpassword, 'UTF8')), rolname = SESSION_USER FROM pg_authid
            WHERE rolcanlogin AND starts_with(rolpassword, 'SCRAM-SHA-256$') ORDER BY 1""";

    private final DirectSql sql;
    private final ShardDirectory directory;
    private final Supplier<Topology> published;
    private final ServerTraits traits;
    private final PlacementEvidence evidence;

    /** The system identifier with which each shard was last found to have its identity recorded. */
    private final Map<ShardId, Long> recorded = new ConcurrentHashMap<>();

    private volatile @Nullable String cluster;
    private volatile @Nullable Map<String, Map<String, String>> authoritativeTraits;

    Membership(DirectSql sql, ShardDirectory directory, Supplier<Topology> published) {
        this.sql = sql;
        this.directory = directory;
        this.published = published;
        this.traits = new ServerTraits(sql);
        this.evidence = new PlacementEvidence(sql, traits);
    }

    /**
     * Throws unless the server may be used.
     *
     * @param thorough also visits each database, which a server that has merely restarted does not need
     */
    void check(Shard shard, Server server, ServerState state, boolean thorough) {
        ShardId authoritative = published.get().authoritativeShard();
        Server reference = primaryOf(authoritative);
        // The authoritative shard is installed last and recorded first, so it is read first for one and last for the
        // other.
        boolean clusterIsInstalled = isInstalled(reference);
        boolean member = members(reference, clusterIsInstalled).contains(shard.id());
        Optional<ShardIdentity> own = identity(server);
        Optional<ShardIdentity> theirs = identity(reference);

        String expected = theirs.map(ShardIdentity::cluster)
                .filter(any -> cluster == null)
                .orElse(cluster);
        own.ifPresent(identity -> {
            identity.requireShard(shard.id().name(), server.name());
            if (expected != null && !expected.equals(identity.cluster())) {
                throw identity.refusal(subject(shard, server) + "it belongs to another cluster than " + authoritative);
            }
        });
        compareServers(shard, server, reference, authoritative);
        if (member && clusterIsInstalled && !state.standby() && !isInstalled(server)) {
            throw misplaced(subject(shard, server) + "it has none of the cluster's data");
        }
        if (!member && !state.standby() && isLeftFromLaterHistory(shard, server, reference)) {
            throw refusal(
                    subject(shard, server) + "it has joined the cluster after the point that " + authoritative
                            + " was restored to, and has that later data",
                    "Replace it with an empty server, or take it out of the router's configuration.");
        }
        if (member && thorough) {
            if (!clusterIsInstalled
                    && theirs.isEmpty()
                    && (own.isPresent() || (evidence.hasBeenUsed(server) && !evidence.hasBeenUsed(reference)))) {
                throw misplaced(subject(shard, server) + "it has been in a cluster, of whose data " + authoritative
                        + " has none");
            }
            if (own.isEmpty() || theirs.isEmpty()) {
                weighEvidence(shard, server, reference, state, own.isEmpty());
            }
            if (!server.equals(reference) && !state.standby()) {
                traits.inDatabases(server, reference).ifPresent(difference -> {
                    throw unlike(shard, server, difference.describe(authoritative));
                });
                nameUnlikeVerifiers(shard, server, reference);
            }
        }
        if (own.isPresent() && member) {
            cluster = own.get().cluster();
            recorded.put(shard.id(), state.system());
        }
    }

    /**
     * Records the identities that are missing. It waits until every shard's primary has been admitted: of two servers that
     * are swapped, one may have no rows to give it away, and must not keep the wrong name.
     */
    void recordIdentities() {
        Topology topology = published.get();
        List<ShardId> shards = topology.shardsAuthoritativeFirst();
        Map<ShardId, Server> due = new LinkedHashMap<>();
        for (ShardId name : shards) {
            Shard shard = directory.shard(name);
            Server primary = shard.primary();
            ServerState state = primary == null ? null : primary.currentState();
            if (primary == null || state == null || !shard.admits(primary)) {
                return;
            }
            if (!Objects.equals(recorded.get(name), state.system())) {
                due.put(name, primary);
            }
        }
        due.forEach((name, primary) -> {
            String wanted = Objects.requireNonNullElseGet(
                    cluster, () -> UUID.randomUUID().toString());
            ShardIdentity identity = recordIfAbsent(primary, new ShardIdentity(wanted, name.name()));
            if (cluster == null) {
                cluster = identity.cluster();
            }
            recorded.put(name, requireNonNull(primary.state()).system());
        });
    }

    /** Returns the identity that the server has afterwards. The lock orders routers that start together. */
    private ShardIdentity recordIfAbsent(Server server, ShardIdentity wanted) {
        String script = """
            SET LOCAL synchronous_commit = local; SET LOCAL lock_timeout = '2s';
            LOCK TABLE pg_replication_origin IN EXCLUSIVE MODE;
            WITH present AS (%s) SELECT * FROM present
            UNION ALL SELECT wanted FROM (SELECT %s AS wanted WHERE NOT EXISTS (SELECT FROM present) OFFSET 0) absent
                WHERE pg_replication_origin_create(wanted) IS NOT NULL""".formatted(ShardIdentity.QUERY, Quoting.string(wanted.origin()));
        return ShardIdentity.parse(sql.rows(server, script).getFirst().getFirst());
    }

    private void compareServers(Shard shard, Server server, Server reference, ShardId authoritative) {
        Map<String, Map<String, String>> own = traits.read(server);
        if (!server.equals(reference)) {
            ServerTraits.firstDifference(own, traits.read(reference)).ifPresent(difference -> {
                throw unlike(shard, server, difference.describe(authoritative));
            });
            return;
        }
        // The others were compared with what the authoritative shard was, so if that has changed they are compared
        // again.
        Map<String, Map<String, String>> before = authoritativeTraits;
        authoritativeTraits = own;
        if (before != null && ServerTraits.firstDifference(own, before).isPresent()) {
            directory.shards().stream()
                    .flatMap(each -> each.views().stream())
                    .map(ServerView::server)
                    .filter(other -> !other.equals(server))
                    .forEach(Server::recheck);
        }
    }

    private void weighEvidence(Shard shard, Server server, Server reference, ServerState state, boolean unnamed) {
        // DDL that commits between two reads looks like a difference, so it must show twice. A standby may lag.
        if (!server.equals(reference)
                && !state.standby()
                && evidence.areStrangers(server, reference)
                && evidence.areStrangers(server, reference)) {
            throw misplaced(subject(shard, server) + "its schema has another history than the authoritative shard's,"
                    + " so it belongs to another cluster or comes from an older backup");
        }
        if (unnamed) {
            evidence.ownerOfRows(server, reference)
                    .filter(owner -> !owner.equals(shard.id()))
                    .ifPresent(owner -> {
                        throw misplaced(subject(shard, server) + "it has the rows of " + owner);
                    });
        }
    }

    /** The sidecar's own role is left out, as the sidecar has its password. */
    private void nameUnlikeVerifiers(Shard shard, Server server, Server reference) {
        Map<String, List<String>> own =
                sql.rows(server, VERIFIERS).stream().collect(Collectors.toMap(List::getFirst, row -> row));
        List<String> roles = sql.rows(reference, VERIFIERS).stream()
                .filter(role -> {
                    List<String> here = own.get(role.getFirst());
                    return here == null
                            || !(here.getLast().equals("t") || here.get(1).equals(role.get(1)));
                })
                .map(role -> Quoting.identifier(role.getFirst()))
                .toList();
        if (!roles.isEmpty()) {
            LOG.warn(
                    "these roles cannot use {}, where they are missing or have another password or salt: {}."
                            + " Create any that is missing there, and set each password again through a router",
                    shard.id(),
                    String.join(", ", roles));
        }
    }

    /**
     * Whether a server that the cluster takes for a spare takes itself for a shard. While a workflow runs, it may merely have
     * committed its joining before the authoritative shard, which is therefore asked again last.
     */
    private boolean isLeftFromLaterHistory(Shard shard, Server server, Server reference) {
        return isInstalled(server)
                && members(server, true).contains(shard.id())
                && isInstalled(reference)
                && sql.rows(reference, "SELECT FROM __neki.workflow_log WHERE finished_at IS NULL")
                        .isEmpty()
                && !members(reference, true).contains(shard.id());
    }

    private boolean isInstalled(Server server) {
        return evidence.epoch(server, sql.maintenanceDatabase()).isPresent();
    }

    /** The store is behind if shards have joined or left while it was down. */
    private List<ShardId> members(Server reference, boolean installed) {
        if (!installed) {
            return published.get().shards();
        }
        Topology committed = Topology.fromJson(sql.rows(reference, "SELECT topology FROM __neki.state")
                .getFirst()
                .getFirst());
        ShardId taken = published.get().authoritativeShard();
        if (!committed.authoritativeShard().equals(taken)) {
            throw refusal(
                    "the cluster's authoritative shard is " + committed.authoritativeShard() + ", and not " + taken,
                    "Name it so in the topology file. Without that file, it must come first in the config's shards.");
        }
        return committed.shards();
    }

    private Optional<ShardIdentity> identity(Server server) {
        return sql.first(server, sql.maintenanceDatabase(), ShardIdentity.QUERY).map(ShardIdentity::parse);
    }

    private Server primaryOf(ShardId authoritative) {
        Server primary = directory.shard(authoritative).primary();
        if (primary == null) {
            throw new PostgresException(
                    SqlState.CANNOT_CONNECT_NOW, "no server can be checked while " + authoritative + " has no primary");
        }
        return primary;
    }

    private static String subject(Shard shard, Server server) {
        return "cannot use " + (server.name().equals(shard.id().name()) ? shard.id() : server + " for " + shard.id())
                + ": ";
    }

    private static PostgresException unlike(Shard shard, Server server, String difference) {
        return refusal(subject(shard, server) + difference, "Make the servers alike.");
    }

    private static PostgresException misplaced(String message) {
        return refusal(message, "Look for swapped or missing addresses and directories.");
    }

    private static PostgresException refusal(String message, String hint) {
        return Diagnostic.error(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message)
                .withHint(hint)
                .toException();
    }
}
