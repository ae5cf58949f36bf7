package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DUPLICATE_OBJECT;

import dev.neki.parser.ast.ForeignDataStatement;
import java.util.Map;
import java.util.stream.Stream;

/** A foreign-data wrapper, or a server of one, on which its tables depend. */
final class ForeignDraft extends DraftObject {
    /** The start of the names of the wrappers that the router serves itself, and that no script has to create. */
    static final String CONNECTOR_PREFIX = "neki_";

    /** Whether the router reads its tables. */
    final boolean isConnector;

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

    static void server(DatabaseDraft database, ForeignDataStatement.CreateServer statement) {
        if (!statement.ifNotExists() || !database.servers.containsKey(statement.name())) {
            new ForeignDraft(
                            database.servers,
                            "server",
                            statement.name(),
                            statement.wrapper().startsWith(CONNECTOR_PREFIX))
                    .dependOn(Stream.ofNullable(database.wrappers.get(statement.wrapper()))
                            .toList());
        }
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
