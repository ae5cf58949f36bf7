package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DUPLICATE_OBJECT;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A foreign-data wrapper, a server of one, on which its tables depend, or a user mapping for a server. */
final class ForeignDraft extends DraftObject {
    /** The start of the names of the wrappers that the router serves itself, and that no script has to create. */
    static final String CONNECTOR_PREFIX = "neki_";

    /** Whether the router reads its tables. */
    final boolean isConnector;

    /** The names of its options. */
    final Set<String> options = new HashSet<>();

    /** A server's user mappings, by role. */
    final Map<String, ForeignDraft> mappings = new HashMap<>();

    private final Map<String, ForeignDraft> ofItsKind;
    private final String noun;
    private String name;

    private ForeignDraft(Map<String, ForeignDraft> ofItsKind, String noun, String name, boolean isConnector) {
        this.ofItsKind = ofItsKind;
        this.noun = noun;
        this.name = name;
        this.isConnector = isConnector;
        claim();
    }

    static ForeignDraft wrapper(DatabaseDraft database, String name) {
        return new ForeignDraft(database.wrappers, "foreign-data wrapper", name, name.startsWith(CONNECTOR_PREFIX));
    }

    static ForeignDraft server(DatabaseDraft database, String name, String wrapper) {
        ForeignDraft server = new ForeignDraft(database.servers, "server", name, wrapper.startsWith(CONNECTOR_PREFIX));
        server.dependOn(Stream.ofNullable(database.wrappers.get(wrapper)).toList());
        return server;
    }

    ForeignDraft mapping(String role) {
        ForeignDraft mapping = new ForeignDraft(mappings, "user mapping for", role, isConnector);
        mapping.dependOn(List.of(this));
        return mapping;
    }

    void rename(String newName) {
        remove();
        name = newName;
        claim();
    }

    @Override
    String describe() {
        return noun + " " + name;
    }

    @Override
    void remove() {
        ofItsKind.remove(name);
    }

    private void claim() {
        rejectIf(ofItsKind.putIfAbsent(name, this) != null, DUPLICATE_OBJECT, "%s \"%s\" already exists", noun, name);
    }
}
