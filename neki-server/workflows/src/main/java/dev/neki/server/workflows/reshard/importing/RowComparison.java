package dev.neki.server.workflows.reshard.importing;

import static dev.neki.server.workflows.reshard.access.Prerequisites.unmet;
import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.workflows.reshard.access.TableScan;
import dev.neki.server.workflows.reshard.rows.Checksums;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Compares the cluster's tables with those of an import's source, while neither takes writes. To plan a scan runs the
 * table's index and statistics expressions, so on both sides the table's owner does that.
 */
final class RowComparison {
    /** Each table, with each shard that has a part of it. Any one copy stands for a reference table. */
    private static final String PARTS = """
            SELECT format('%I.%I', schema_name, table_name), shard FROM __neki.tables, unnest(shards) AS shard
            WHERE placement = 'sharded' OR shard = shards[1]""";

    private final SqlRunner router;
    private final SqlRunner source;
    private final Map<String, List<String>> shardsByTable;

    RowComparison(SqlRunner router, SqlRunner source) {
        this.router = router;
        this.source = source;
        this.shardsByTable = router.rows(PARTS).stream()
                .collect(Collectors.groupingBy(
                        part -> requireNonNull(part.getFirst()),
                        Collectors.mapping(part -> requireNonNull(part.getLast()), Collectors.toList())));
    }

    /** Takes the table's name and a list of its columns, both as SQL. */
    void requireSame(String table, String columns) {
        String query = Checksums.query("SELECT " + columns + " FROM source");
        if (!Checksums.haveSameTotal(inCluster(table, query), TableScan.rowsOnSource(source, table, query))) {
            throw unmet(
                    "table " + table + " has other rows on the source than in the cluster",
                    "The cluster takes writes again. Look for DDL that has changed rows, and for triggers that are enabled ALWAYS on the source.");
        }
    }

    private List<List<@Nullable String>> inCluster(String table, String query) {
        String scan =
                "SELECT * FROM pg_neki.peek(%s, %s, 'count bigint, sum numeric', false, 100) AS part (count bigint, sum numeric)"
                        .formatted(Quoting.string(table), Quoting.string(query));
        List<List<@Nullable String>> parts = new ArrayList<>();
        try {
            for (String shard : requireNonNull(shardsByTable.get(table), table)) {
                router.rows("SET __neki.shard = " + Quoting.string(shard));
                parts.addAll(router.rows(scan));
            }
        } finally {
            router.rows("RESET __neki.shard");
        }
        return parts;
    }
}
