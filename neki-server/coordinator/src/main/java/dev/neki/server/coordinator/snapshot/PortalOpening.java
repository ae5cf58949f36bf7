package dev.neki.server.coordinator.snapshot;

import dev.neki.sidecar.Command;
import java.util.List;

/** The commands that open a portal, and so take a query's locks and its snapshot: a Bind, or a helper's step. */
public record PortalOpening(String portal, List<Command> commands) {
    public static PortalOpening of(Command.Bind bind) {
        return new PortalOpening(bind.portal(), List.of(bind));
    }

    /** Whether it is a Bind, after which the sidecar checks the epoch by itself. */
    boolean isBind() {
        return commands.size() == 1;
    }
}
