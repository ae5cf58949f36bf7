package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.ReportSettings;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Makes up for what {@code DETACH PARTITION … CONCURRENTLY} does besides detaching. The shards get the statement without that word, so
 * that they can run it in one transaction.
 */
final class ConcurrentDetach {
    private static final String DEFAULT_PARTITION = """
            SELECT FROM pg_catalog.pg_partitioned_table
            WHERE partrelid OPERATOR(pg_catalog.=) pg_catalog.to_regclass($1) AND partdefid OPERATOR(pg_catalog.<>) 0""";

    /** The condition of a hash partition names its parent by OID, so Postgres does not keep that. */
    private static final String BOUND = """
            SELECT bound FROM pg_catalog.pg_class, pg_catalog.pg_get_partition_constraintdef(oid) AS bound
            WHERE oid OPERATOR(pg_catalog.=) pg_catalog.to_regclass($1) AND pg_catalog.pg_has_role(relowner, 'USAGE')
                AND bound OPERATOR(pg_catalog.!~~) '%satisfies_hash_partition(%'""";

    private static final String CHECKS = """
            SELECT conname FROM pg_catalog.pg_constraint
            WHERE conrelid OPERATOR(pg_catalog.=) pg_catalog.to_regclass($1) AND contype OPERATOR(pg_catalog.=) 'c'""";

    private final ExecutionContext context;
    private final Broadcast shards;

    ConcurrentDetach(ExecutionContext context) {
        this.context = context;
        this.shards = new Broadcast(context);
    }

    /** Runs work that sends a statement to every shard, and does the rest if that is such a statement. */
    <T> T around(Statement statement, Supplier<T> work) {
        if (!(statement instanceof AlterTable alter
                && context.frame().isWholeTransaction()
                && alter.actions().getFirst() instanceof TableAction.DetachPartition detach
                && detach.step() == TableAction.DetachPartition.Step.CONCURRENTLY)) {
            return work.get();
        }
        if (ReportSettings.ask(context, DEFAULT_PARTITION, alter.table().name().toSql())
                        .count()
                > 0) {
            throw new PostgresException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "cannot detach partitions concurrently when a default partition exists");
        }
        List<String> bound = column(BOUND, detach.partition().name().toSql());
        T result = work.get();
        Names.of(context)
                .relation(detach.partition().name())
                .filter(partition -> !bound.isEmpty() && !partition.isTemporary())
                .ifPresent(partition -> keepBound(partition, bound.getFirst()));
        return result;
    }

    /** Gives the table a CHECK of its former bound, unless its constraints imply that. Its rows are known to pass, and are not read. */
    private void keepBound(Relation table, String bound) {
        String name = Names.sql(table);
        String outside =
                "SET LOCAL constraint_exclusion = on; EXPLAIN SELECT FROM %s WHERE NOT (%s)".formatted(name, bound);
        if (shards.first(outside, Trait.QUIET).text().stream()
                .anyMatch(line -> requireNonNull(line.getFirst()).endsWith("One-Time Filter: false"))) {
            return;
        }
        List<String> earlier = column(CHECKS, name);
        shards.everywhere("ALTER TABLE %s ADD CHECK (%s) NOT VALID".formatted(name, bound), Trait.WRITES);
        String check = column(CHECKS, name).stream()
                .filter(each -> !earlier.contains(each))
                .findFirst()
                .orElseThrow();
        String validation = context.schema().catalog().withDescendants(table).stream()
                .map(part -> "SELECT pg_neki.mark_valid(pg_neki.constraint_of(%s, %s), true);"
                        .formatted(Quoting.string(Names.sql(part)), Quoting.string(check)))
                .collect(Collectors.joining());
        shards.install(shard -> validation);
    }

    private List<String> column(String sql, String table) {
        return ReportSettings.ask(context, sql, table).text().stream()
                .map(row -> requireNonNull(row.getFirst()))
                .toList();
    }
}
