package dev.neki.server.engine.plan;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.server.engine.context.Names;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds whether a statement for the shard that {@code __neki.shard} names runs stored code that needs other shards. A view,
 * a policy or a function would then go by that shard's rows alone, and one that says NOT EXISTS would show what it hides.
 */
final class ChosenShardCode {
    private static final Query NOTHING = (Query) Parser.parse("SELECT").getFirst();

    private ChosenShardCode() {}

    /** The tables that the statement itself names do not count, but their policies do. */
    static boolean needsOtherShards(Statement statement, ShardId shard, Names names) {
        Footprints footprints = names.footprints();
        List<Footprint> code = new ArrayList<>();
        Node rest = Trees.rewrite(statement, node -> {
            Relation table = node instanceof TableRef named && named.sample() == null
                    ? names.relation(named.name()).filter(Relation::isTable).orElse(null)
                    : null;
            if (table == null) {
                return node;
            }
            code.add(footprints.ofScan(table));
            return new DerivedTable(false, NOTHING, Alias.of(table.name()));
        });
        code.add(footprints.ofSyntax(rest));
        Placements placements = names.schema().placements();
        return code.stream()
                .anyMatch(each -> each.reads().stream().anyMatch(table -> {
                    Placement placement = placements.of(table).placement();
                    boolean isSpread = placement instanceof Placement.Sharded
                            && placement.shards().size() > 1;
                    return !placement.shards().contains(shard)
                            || (isSpread && each.anywhere().contains(table));
                }));
    }
}
