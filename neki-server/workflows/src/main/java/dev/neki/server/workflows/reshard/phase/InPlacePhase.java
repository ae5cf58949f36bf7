package dev.neki.server.workflows.reshard.phase;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.server.workflows.reshard.state.Goal;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Moves a tenant or a small range without rewriting the tables. The shadow table, on the shard that gains the rows, holds
 * only those. A cutover inserts them there and deletes them from their old shard, so its pause grows with their number. A
 * range with too many for one pause goes in {@link Slices}.
 *
 * <p>A table is still rewritten if a rule, trigger or policy would observe that INSERT and DELETE, or if no index can find
 * the rows to delete. Where a method throws 54000, the workflow goes on by rewriting all tables.
 */
public record InPlacePhase(AdminDatabase origin, Goal.InPlace goal) implements MigrationPhase {
    /** If this part of some shards' rows moves, rewriting them all costs little more, and takes only one pause. */
    private static final double SHARE_WORTH_A_REWRITE = 0.25;

    private static final String NEEDS_REWRITE = """
            SELECT name FROM unnest($1, $2) AS wanted (name, first_key) JOIN pg_class c ON c.oid = to_regclass(name)
            WHERE c.relhasrules OR c.relforcerowsecurity
            OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgenabled IN ('A', 'R')
                AND NOT (tgisinternal AND tgname ~ '^(__neki_|neki_move$|guard$)'))
            OR NOT EXISTS (
                SELECT FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_am ON pg_am.oid = i.relam
                JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
                WHERE indrelid = c.oid AND attname = first_key AND amname IN ('btree', 'hash') AND indisvalid AND indpred IS NULL)""";

    @Override
    public MovePlan plan(Schema schema) {
        MovePlan whole = MovePlan.of(schema, goal.target(schema));
        if (whole.transfers().stream()
                .flatMap(transfer -> RangeChange.of(transfer, schema).stream())
                .anyMatch(change -> change.isHashed() && change.movingShare() >= SHARE_WORTH_A_REWRITE)) {
            return whole;
        }
        List<Transfer> needed = whole.transfers().stream()
                .filter(transfer -> !mayStay(transfer, schema))
                .toList();
        Set<String> needRewrite = needingRewrite(
                needed.stream()
                        .flatMap(transfer -> inPlace(transfer, schema).stream())
                        .toList(),
                schema);
        return new MovePlan(
                schema,
                whole.after(),
                needed.stream()
                        .map(transfer -> needRewrite.contains(transfer.source())
                                ? transfer
                                : inPlace(transfer, schema).orElse(transfer))
                        .toList());
    }

    /** Only the copy tells how many rows a range of integers has. */
    @Override
    public void checkCopies(MovePlan plan) {
        if (nextSwitch(plan).target().equals(plan.target())
                || plan.transfers().stream()
                        .flatMap(transfer -> RangeChange.of(transfer, plan.schema()).stream())
                        .allMatch(RangeChange::isHashed)) {
            return;
        }
        long moving = 0;
        long all = 0;
        for (Transfer transfer : plan.transfers()) {
            moving += size(transfer.targets(), transfer.shadow());
            all += size(MovePlan.union(transfer.sources(), transfer.targets()), transfer.table());
        }
        if (moving >= all * SHARE_WORTH_A_REWRITE) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED, "the range has a large part of its shards' rows");
        }
    }

    @Override
    public MovePlan nextSwitch(MovePlan plan) {
        return new Slices(origin, plan).next();
    }

    @Override
    public void beforeSwap(MovePlan plan, AdminTransaction transaction) {
        new InPlaceSwitch(plan, transaction).run();
    }

    private long size(List<ShardId> shards, String table) {
        return origin.each(shards, "SELECT pg_table_size($1::regclass)", table).values().stream()
                .mapToLong(rows -> Long.parseLong(rows.getFirst().getFirst()))
                .sum();
    }

    private Set<String> needingRewrite(List<Transfer> transfers, Schema schema) {
        return origin
                .each(
                        schema.topology().shards(),
                        NEEDS_REWRITE,
                        transfers.stream().map(Transfer::source).toList(),
                        transfers.stream()
                                .map(transfer ->
                                        InPlaceSwitch.identifying(transfer).getFirst())
                                .toList())
                .values()
                .stream()
                .flatMap(List::stream)
                .map(List::getFirst)
                .collect(Collectors.toSet());
    }

    /** Whether the table needs no transfer: without a shard key, its rows may be on any of its shards. */
    private static boolean mayStay(Transfer transfer, Schema schema) {
        return transfer.keys().columns().isEmpty()
                && RangeChange.of(transfer, schema)
                        .filter(change ->
                                change.to().shards().containsAll(change.from().shards()))
                        .isPresent();
    }

    private static Optional<Transfer> inPlace(Transfer transfer, Schema schema) {
        return RangeChange.of(transfer, schema)
                .filter(change -> !transfer.keys().columns().isEmpty()
                        && change.gainers().size() == 1
                        && !change.losers().containsAll(change.gainers()))
                .map(change ->
                        transfer.inPlace(change.losers(), change.gainers().getFirst(), change.movesOneKey()));
    }
}
