package dev.neki.server.coordinator.transaction;

import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.Participants;
import dev.neki.server.coordinator.participant.PreludeStatement;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** The portals and settings that statements with another role's rights leave on the shards, where the caller's code could read them. */
public final class HiddenTraces {
    private final Participants participants;
    private Map<ShardId, Set<String>> hiddenSettings = new HashMap<>();

    HiddenTraces(Participants participants) {
        this.participants = participants;
    }

    /**
     * Runs work whose statements have another role's rights, and then removes what they have left on the shards. Their portals
     * are closed now, and not after the next request, whose code could still read from them.
     */
    public <T> T removeAfter(Supplier<T> work) {
        Map<ShardId, Set<String>> outer = hiddenSettings;
        hiddenSettings = new HashMap<>();
        try {
            return work.get();
        } finally {
            for (Participant participant : participants.enlisted()) {
                participant.closePortals();
                for (String name : hiddenSettings.getOrDefault(participant.shard(), Set.of())) {
                    participant.defer(new PreludeStatement.SetLocal(name, "SET LOCAL " + name + " TO ''"));
                }
            }
            hiddenSettings = outer;
        }
    }

    void addSetting(ShardId shard, String setting) {
        hiddenSettings.computeIfAbsent(shard, absent -> new HashSet<>()).add(setting);
    }
}
