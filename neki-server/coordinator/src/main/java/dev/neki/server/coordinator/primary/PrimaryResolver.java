package dev.neki.server.coordinator.primary;

import dev.neki.sidecar.Fence;
import dev.neki.sidecar.ServerState;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Works out a shard's primary from the states that its servers report. Each promotion starts a later timeline, so the
 * primary is the server that is no standby and is on the latest timeline that any router has seen.
 */
final class PrimaryResolver {
    private @Nullable Lineage lineage;

    @Nullable
    Lineage lineage() {
        return lineage;
    }

    /** Returns the primary, which may not respond at present, or null if there is none or it is in dispute. */
    @Nullable
    Server choose(List<Server> servers, @Nullable Server current, @Nullable Lineage kept) {
        learn(servers, kept);
        List<Server> claimants = servers.stream()
                .filter(server -> mayLead(server.currentState()))
                .toList();
        if (claimants.isEmpty()) {
            return current != null && servers.contains(current) && mayLead(current.state()) ? current : null;
        }
        return claimants.size() == 1 ? claimants.getFirst() : null;
    }

    /** Whether a server is not a copy of this shard at all. */
    boolean isForeign(ServerState state) {
        return lineage != null && state.system() != lineage.system();
    }

    /** Whether a server takes itself for the primary, and another has been promoted since. */
    boolean isDeposed(ServerState state) {
        return !state.standby()
                && (state.fence() == Fence.DEPOSED
                        || (lineage != null && !isForeign(state) && state.timeline() < lineage.timeline()));
    }

    /** Whether a standby has the primary's history. One that still follows a deposed primary has not. */
    boolean follows(ServerState state) {
        return state.standby() && lineage != null && !isForeign(state) && state.timeline() == lineage.timeline();
    }

    private boolean mayLead(@Nullable ServerState state) {
        return state != null && !state.standby() && !isForeign(state) && !isDeposed(state);
    }

    private void learn(List<Server> servers, @Nullable Lineage kept) {
        List<ServerState> states =
                servers.stream().map(Server::state).filter(Objects::nonNull).toList();
        Lineage latest =
                lineage == null || (kept != null && kept.system() == lineage.system() && kept.supersedes(lineage))
                        ? kept
                        : lineage;
        boolean oneSystem = states.stream().map(ServerState::system).distinct().count() == 1;
        // Only when every server says so has the shard become another Postgres, as after pg_upgrade.
        if (oneSystem
                && (latest == null
                        || (states.size() == servers.size() && states.getFirst().system() != latest.system()))) {
            latest = new Lineage(states.getFirst().system(), 0);
        }
        for (ServerState state : states) {
            if (latest != null && state.system() == latest.system() && state.timeline() > latest.timeline()) {
                latest = new Lineage(state.system(), state.timeline());
            }
        }
        lineage = latest;
    }
}
