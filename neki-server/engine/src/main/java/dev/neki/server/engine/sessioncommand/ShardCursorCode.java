package dev.neki.server.engine.sessioncommand;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.ReachedCode;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.stream.Stream;

/**
 * Finds what a fetch from one of the authoritative shard's own cursors would run now. Its routines may have been replaced
 * since it was opened, or the search path changed.
 */
record ShardCursorCode(ExecutionContext context) {
    private static final String TEXT =
            "SELECT statement FROM pg_catalog.pg_cursors WHERE name OPERATOR(pg_catalog.=) $1";

    /** Takes the query of a cursor that the client has declared. */
    Footprint ofQuery(Statement query, List<Integer> parameterTypes) {
        return isSharded() && ReachedCode.hasRoutines(query, placements())
                ? Names.of(context).footprints().ofSyntax(query, parameterTypes)
                : Footprint.NONE;
    }

    /** Takes the name of a cursor that a function has opened. Its text has the function's variables, so it cannot be bound. */
    Footprint ofCursor(String name) {
        if (!isSharded() || !ReachedCode.hasRoutines(placements().catalog())) {
            return Footprint.NONE;
        }
        Footprints footprints = Names.of(context).footprints();
        try {
            return ReportSettings.ask(context, TEXT, name).text().stream()
                    .flatMap(row -> Parser.parse(requireNonNull(row.getFirst())).stream())
                    .flatMap(query -> ReachedCode.of(query, placements()).usersRoutines().stream())
                    .map(footprints::of)
                    .reduce(Footprint.NONE, Footprint::and);
        } catch (SqlSyntaxException malformed) {
            return Footprint.of(Footprint.Trait.UNREADABLE);
        }
    }

    /** Whether the shard can run that code with no help from the router. */
    boolean runsOnShard(Footprint code) {
        if (code.equals(Footprint.NONE)) {
            return true;
        }
        Placements placements = placements();
        Catalog catalog = placements.catalog();
        List<ShardId> home = List.of(placements.topology().authoritativeShard());
        return code.hosts(placements, home).equals(home)
                && code.writes().stream()
                        .flatMap(table ->
                                Stream.concat(table.foreignKeys().stream(), catalog.foreignKeysTo(table).stream()))
                        .allMatch(new GlobalKeys(placements)::isLocal);
    }

    private boolean isSharded() {
        return context.schema().topology().shards().size() > 1;
    }

    private Placements placements() {
        return context.schema().placements();
    }
}
