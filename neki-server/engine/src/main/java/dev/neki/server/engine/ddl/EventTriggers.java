package dev.neki.server.engine.ddl;

import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.footprint.Footprints;
import dev.neki.server.engine.context.Names;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Refuses a change of the schema after which an event trigger could not do its work. */
final class EventTriggers {
    private EventTriggers() {}

    /** Only the authoritative shard has event triggers, so it must have all that they use. */
    static void check(SchemaEdit edit, Broadcast shards) {
        Catalog catalog = edit.after().catalog();
        if (catalog.userObjects().functions().stream()
                .noneMatch(function -> catalog.type(function.result()).name().equals("event_trigger"))) {
            return;
        }
        Footprints footprints = Names.of(edit.context()).footprints();
        String enabled =
                "SELECT evtname, evtfoid FROM pg_catalog.pg_event_trigger WHERE evtenabled OPERATOR(pg_catalog.<>) 'D'";
        for (List<@Nullable String> trigger : shards.first(enabled).text()) {
            footprints
                    .of(catalog.function(Integer.parseUnsignedInt(Objects.requireNonNull(trigger.getLast()))))
                    .obstacle(edit.placementsAfter())
                    .ifPresent(cause -> {
                        throw PostgresException.unsupported(
                                "event trigger \"" + trigger.getFirst() + "\" " + cause,
                                "Let it use only unsharded tables, or disable it.");
                    });
        }
    }
}
