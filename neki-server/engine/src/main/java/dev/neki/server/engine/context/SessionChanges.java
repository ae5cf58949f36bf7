package dev.neki.server.engine.context;

import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;

/**
 * Where code may have changed a connection's session, for instance its settings. The router reads those connections back
 * once, when the outermost statement ends; before that, it would also find the settings of its own steps.
 */
public final class SessionChanges {
    private final Set<ShardId> shards = new HashSet<>();
    private final Set<String> settingNames = new HashSet<>();
    private boolean seeds;

    /** Adds the shards on which such code runs. */
    public void on(Collection<ShardId> more) {
        shards.addAll(more);
    }

    /** Adds what the code of one execution may do there. */
    public void add(Set<String> customSettings, boolean setsSeed) {
        settingNames.addAll(customSettings);
        seeds |= setsSeed;
    }

    /** Whether the seed of {@code random()} may have been set. */
    public boolean seeds() {
        return seeds;
    }

    public Set<ShardId> shards() {
        return Collections.unmodifiableSet(shards);
    }

    /** Returns the custom settings to ask for by name, since Postgres lists none of those. */
    public Set<String> settingNames() {
        return Collections.unmodifiableSet(settingNames);
    }
}
