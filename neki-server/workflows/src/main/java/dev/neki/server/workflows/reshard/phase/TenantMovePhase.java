package dev.neki.server.workflows.reshard.phase;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.ColumnTarget;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Overriding;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Returning;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.With;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.SourceRows;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.server.workflows.reshard.state.Goal;
import dev.neki.topology.KeyType;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Moves one tenant's rows without rewriting the tables. The shadow table, on the shard that gains the tenant, holds
 * only those rows. The cutover inserts them there and deletes them from their old shard, so its pause grows with their
 * number.
 *
 * <p>A table is still rewritten if a rule, trigger, policy or publication would observe that INSERT and DELETE, or if
 * no index can find the rows of one key.
 */
public record TenantMovePhase(AdminDatabase origin, Goal.Tenant goal) implements MigrationPhase {
    private static final long MAX_ROWS = 20_000;
    private static final long MAX_BYTES = 32L << 20;
    private static final String AS_OWNER =
            "SELECT pg_neki.run_as(relowner, $2, '{}', written => oid) FROM pg_class WHERE oid = $1::regclass";
    private static final Returning RETURNING_ONE = Returning.of(List.of(new SelectItem(Literal.of(1), null)));

    private static final String NEEDS_REWRITE = """
            SELECT name FROM unnest($1, $2) AS wanted (name, first_key) JOIN pg_class c ON c.oid = to_regclass(name)
            WHERE c.relhasrules OR c.relforcerowsecurity
            OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgenabled IN ('A', 'R')
                AND NOT (tgisinternal AND tgname ~ '^(__neki_|neki_move$|guard$)'))
            OR EXISTS (SELECT FROM pg_publication WHERE pubname !~ '^neki_(move_|stream$)')
            OR NOT EXISTS (
                SELECT FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_am ON pg_am.oid = i.relam
                JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
                WHERE indrelid = c.oid AND attname = first_key AND amname IN ('btree', 'hash') AND indisvalid AND indpred IS NULL)""";

    @Override
    public MovePlan plan(Schema schema) {
        MovePlan whole = MovePlan.of(schema, goal.target(schema));
        List<Transfer> needed = whole.transfers().stream()
                .filter(transfer -> !mayStay(transfer, schema))
                .toList();
        List<Transfer> tenantTransfers = needed.stream()
                .flatMap(transfer -> tenantOnly(transfer, schema).stream())
                .toList();
        Set<String> needRewrite = origin
                .each(
                        schema.topology().shards(),
                        NEEDS_REWRITE,
                        tenantTransfers.stream().map(Transfer::source).toList(),
                        tenantTransfers.stream()
                                .map(transfer -> transfer.keys().columns().getFirst())
                                .toList())
                .values()
                .stream()
                .flatMap(List::stream)
                .map(List::getFirst)
                .collect(Collectors.toSet());
        return new MovePlan(
                schema,
                whole.after(),
                needed.stream()
                        .map(transfer -> needRewrite.contains(transfer.source())
                                ? transfer
                                : tenantOnly(transfer, schema).orElse(transfer))
                        .toList());
    }

    /** Whether the table needs no transfer: without a shard key, its rows may be on any of its shards. */
    private static boolean mayStay(Transfer transfer, Schema schema) {
        return before(transfer, schema) instanceof Placement.Sharded from
                && transfer.placement() instanceof Placement.Sharded to
                && from.columns().isEmpty()
                && transfer.content() instanceof Transfer.Rows
                && to.shards().containsAll(from.shards());
    }

    private static Optional<Transfer> tenantOnly(Transfer transfer, Schema schema) {
        if (!(before(transfer, schema) instanceof Placement.Sharded from)
                || !(transfer.placement() instanceof Placement.Sharded to)
                || transfer.keys().columns().isEmpty()
                || hasCaselessKey(transfer)) {
            return Optional.empty();
        }
        List<ShardId> losers = from.map().shardsLosingIn(to.map());
        List<ShardId> gainers = to.map().shardsLosingIn(from.map());
        return from.index().equals(to.index()) && gainers.size() == 1 && !losers.contains(gainers.getFirst())
                ? Optional.of(transfer.inPlace(losers, gainers.getFirst()))
                : Optional.empty();
    }

    /** The rows that move are found by the text of each distinct key, which would miss its other spellings. */
    private static boolean hasCaselessKey(Transfer transfer) {
        return transfer.content() instanceof Transfer.Rows(TablePlacement rows)
                && rows.key().stream().anyMatch(part -> part.type() == KeyType.CITEXT);
    }

    private static @Nullable Placement before(Transfer transfer, Schema schema) {
        return switch (transfer.content()) {
            case Transfer.Rows rows ->
                new Placements(schema.catalog(), schema.topology())
                        .of(transfer.base())
                        .placement();
            case Transfer.Entries entries ->
                requireNonNull(OnlineKeys.indexes(schema).get(entries.index().id()))
                        .entries();
            case Transfer.NewEntries entries -> null;
        };
    }

    @Override
    public void checkCopies(MovePlan plan) {
        long rows = 0;
        long bytes = 0;
        for (Transfer transfer : inPlace(plan)) {
            String count = "SELECT count(*) FROM (SELECT FROM source LIMIT " + (MAX_ROWS + 1) + ") AS first";
            String size = "SELECT count, pg_table_size($1) FROM pg_neki.peek($1, $2, 'count bigint') AS (count bigint)";
            List<String> row = origin.rows(transfer.targets().getFirst(), size, transfer.shadow(), count)
                    .getFirst();
            rows += Long.parseLong(row.getFirst());
            bytes += row.getFirst().equals("0") ? 0 : Long.parseLong(row.getLast());
        }
        if (rows > MAX_ROWS || bytes > MAX_BYTES) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED, "the tenant is too large to be moved during a pause");
        }
    }

    @Override
    public void beforeSwap(MovePlan plan, AdminTransaction transaction) {
        for (Transfer transfer : inPlace(plan)) {
            Expression keys = SourceRows.movingKeys(transfer, transfer.targets(), transfer.shadowName(), transaction);
            Insert insert = new Insert(
                    null,
                    TableRef.of(transfer.tableName()),
                    transfer.columns().stream().map(ColumnTarget::of).toList(),
                    Overriding.SYSTEM_VALUE,
                    transfer.selectFrom(transfer.shadowName()),
                    null,
                    RETURNING_ONE);
            Delete delete = new Delete(
                    null, new TableRef(transfer.sourceName(), true, null, null), List.of(), keys, RETURNING_ONE);
            long inserted = sum(transaction.write(transfer.targets(), AS_OWNER, transfer.table(), counting(insert)));
            if (inserted != sum(transaction.write(transfer.sources(), AS_OWNER, transfer.source(), counting(delete)))) {
                throw new PostgresException(
                        "XX001", "the copy of table " + transfer.source() + " differs from the table");
            }
        }
    }

    /** Returns {@code WITH written AS (write) SELECT count(*) FROM written}. */
    private static String counting(Modification write) {
        FunctionCall count =
                new FunctionCall(QualifiedName.system("count"), List.of(), FunctionCall.Form.STAR, Position.NONE);
        return Select.of(List.of(new SelectItem(count, null)), List.of(TableRef.of(QualifiedName.of("written"))), null)
                .withCommonTables(
                        new With(false, List.of(new CommonTable("written", List.of(), null, write, null, null))))
                .toSql();
    }

    private static long sum(Map<ShardId, List<List<String>>> counts) {
        return counts.values().stream()
                .mapToLong(rows -> Long.parseLong(rows.getFirst().getFirst()))
                .sum();
    }

    private static List<Transfer> inPlace(MovePlan plan) {
        return plan.transfers().stream().filter(Transfer::inPlace).toList();
    }
}
