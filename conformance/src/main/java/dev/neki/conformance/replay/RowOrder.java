package dev.neki.conformance.replay;

import com.google.common.collect.Collections2;
import dev.neki.conformance.replay.StoredTable.Row;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Values;
import dev.neki.parser.ast.Window;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Looks for an order of the stored rows, and a plan, under which Postgres gives a certain answer. Each try rewrites the
 * tables that the statement uses, runs it, and is rolled back. Only Postgres's own rows are used, so a router that has
 * lost or changed a row finds no match.
 */
final class RowOrder {
    private static final String AS_SUPERUSER = "SET LOCAL SESSION AUTHORIZATION postgres";

    /** Keeps triggers and rules from firing. */
    private static final String AS_REPLICA = "SET LOCAL session_replication_role = replica";

    private static final String AS_BEFORE = """
            SELECT format('SET LOCAL session_replication_role = %I; SET LOCAL SESSION AUTHORIZATION %I; SET LOCAL ROLE %I',
              current_setting('session_replication_role'), session_user, current_user)""";

    /** A rollback does not take back {@code nextval}. */
    private static final String SEQUENCES_AS_BEFORE = """
            SELECT format('SELECT setval(%L, %s, %L)', format('%I.%I', schemaname, sequencename),
              coalesce(last_value, start_value), last_value IS NOT NULL) FROM pg_sequences""";

    /** Each is the kinds of plan node to avoid. An index would return the rows in its own order. */
    private static final List<List<String>> PLANS = List.of(
            List.of(),
            List.of("indexscan", "indexonlyscan"),
            List.of("indexscan", "indexonlyscan", "hashagg", "hashjoin"),
            List.of("indexscan", "indexonlyscan", "hashjoin", "mergejoin"),
            List.of("indexscan", "indexonlyscan", "sort", "nestloop", "mergejoin"));

    /** The number of random orders to try, and the most rows that are each tried as the first. */
    private static final int TRIES = 24;

    /** The most rows whose orders are no more than {@link #TRIES}. */
    private static final int FEW_ROWS = 4;

    private final Line postgres;
    private final Line router;
    private final List<ShardId> shards;

    /** Takes the two sessions that are in step. */
    RowOrder(Line postgres, Line router, List<ShardId> shards) {
        this.postgres = postgres;
        this.router = router;
        this.shards = shards;
    }

    /** Whether Postgres can give this answer. The statement must be one that a rollback takes back. */
    boolean canGive(String sql, Statement statement, Reply wanted) {
        // Each try runs in a transaction block, which the statement itself may not.
        Predicate<Reply> test = answer -> Comparison.exactly(sql, wanted.withStatus(answer.status()), answer)
                .equals(Outcome.SAME);
        List<String> sequences = asSuperuser(() -> postgres.column(SEQUENCES_AS_BEFORE));
        try {
            return withEachRowFirst(sql, statement)
                            .anyMatch(each -> test.test(postgres.undoing(() -> postgres.query(each))))
                    || canGiveOverStoredRows(sql, statement, test);
        } finally {
            asSuperuser(() -> {
                List<String> now = postgres.column(SEQUENCES_AS_BEFORE);
                sequences.stream().filter(each -> !now.contains(each)).forEach(postgres::attempt);
                return now;
            });
        }
    }

    /** Returns the statement, and for an INSERT of several VALUES also with each of them as the first. */
    private static Stream<String> withEachRowFirst(String sql, Statement statement) {
        if (statement instanceof Insert insert && insert.source() instanceof Values values) {
            Stream<List<List<Expression>>> orders = rotations(values.rows()).skip(1);
            return Stream.concat(
                    Stream.of(sql),
                    orders.map(rows -> insert.withSource(new Values(values.with(), rows, values.clauses()))
                            .toSql()));
        }
        return Stream.of(sql);
    }

    private boolean canGiveOverStoredRows(String sql, Statement statement, Predicate<Reply> test) {
        List<String> names = postgres.undoing(() -> {
            // A statement that fails keeps no locks, but its EXPLAIN does.
            postgres.attempt("EXPLAIN " + sql);
            postgres.attempt(sql);
            return StoredTable.namesUsedIn(postgres);
        });
        List<StoredTable> tables = asSuperuser(() -> names.stream()
                .map(name -> StoredTable.read(postgres, name))
                .filter(table -> table.rows().size() > 1)
                .toList());
        if (tables.isEmpty()) {
            return false;
        }
        List<List<List<Row>>> byShard =
                tables.stream().map(this::ordersOfShards).toList();
        List<List<List<Row>>> others =
                tables.stream().map(RowOrder::otherOrders).toList();
        return Stream.concat(
                        Stream.of(alike(byShard), mixed(byShard), alike(others)).flatMap(List::stream),
                        windowKeys(statement)
                                .flatMap(keys -> alike(byShard).stream().map(orders -> merged(tables, orders, keys))))
                .distinct()
                .anyMatch(orders -> givesInOrder(sql, tables, orders, test));
    }

    /** Returns what each of the statement's windows sorts its rows by, as SQL. */
    private static Stream<String> windowKeys(Statement statement) {
        return Trees.findAll(statement, Window.class).stream()
                .map(window -> Stream.<Node>concat(window.partitionBy().stream(), window.orderBy().stream())
                        .map(Node::toSql)
                        .collect(Collectors.joining(", ")))
                .filter(keys -> !keys.isEmpty())
                .distinct();
    }

    /** A merge of the shards keeps rows that tie in the order of the shards. Postgres's sort does so only if they are sorted already. */
    private List<List<Row>> merged(List<StoredTable> tables, List<List<Row>> orders, String keys) {
        return IntStream.range(0, tables.size())
                .mapToObj(index -> tables.get(index).stablySorted(postgres, orders.get(index), keys))
                .toList();
    }

    private boolean givesInOrder(String sql, List<StoredTable> tables, List<List<Row>> orders, Predicate<Reply> test) {
        return postgres.undoing(() -> {
            List<String> steps = new ArrayList<>(List.of(AS_SUPERUSER, AS_REPLICA));
            for (int index = 0; index < tables.size(); index++) {
                steps.add(tables.get(index).rewrite(orders.get(index)));
            }
            steps.addAll(postgres.column(AS_BEFORE));
            return postgres.attempt(String.join("; ", steps))
                    && PLANS.stream().anyMatch(avoided -> test.test(runAvoiding(avoided, sql)));
        });
    }

    private Reply runAvoiding(List<String> planNodes, String sql) {
        return postgres.undoing(() -> {
            planNodes.forEach(node -> postgres.query("SET LOCAL enable_" + node + " = off"));
            postgres.query("SET LOCAL max_parallel_workers_per_gather = 0");
            return postgres.query(sql);
        });
    }

    /** Returns the rows of one shard after another, for each order in which the shards may answer. */
    private List<List<Row>> ordersOfShards(StoredTable table) {
        if (router.status() == TransactionStatus.FAILED) {
            return List.of(table.rows());
        }
        List<List<String>> held = shards.stream()
                .map(shard -> router.undoing(() -> {
                    router.query(AS_SUPERUSER + "; SET LOCAL __neki.shard = " + Quoting.string(shard.toString()));
                    return router.column(table.textQuery());
                }))
                .toList();
        return Stream.concat(rotations(held), rotations(held.reversed()))
                .map(order ->
                        table.inOrderOf(order.stream().flatMap(List::stream).toList()))
                .toList();
    }

    /** Returns every order of a few rows. Of more it returns the reverse order, and then the orders that start at each row. */
    private static List<List<Row>> otherOrders(StoredTable table) {
        if (table.rows().size() <= FEW_ROWS) {
            return List.copyOf(Collections2.permutations(table.rows()));
        }
        return Stream.concat(Stream.of(table.rows().reversed()), rotations(table.rows()))
                .toList();
    }

    /** Takes the possible orders of each table, and combines all first ones, all second ones, and so on. */
    private static List<List<List<Row>>> alike(List<List<List<Row>>> choices) {
        int most = choices.stream().mapToInt(List::size).max().orElse(0);
        return IntStream.range(0, most)
                .mapToObj(index -> choices.stream()
                        .map(orders -> orders.get(index % orders.size()))
                        .toList())
                .toList();
    }

    /** Combines them at random, since the shards may answer in another order for each table. */
    private static List<List<List<Row>>> mixed(List<List<List<Row>>> choices) {
        Random random = new Random(0);
        return Stream.generate(() -> choices.stream()
                        .map(orders -> orders.get(random.nextInt(orders.size())))
                        .toList())
                .limit(TRIES)
                .toList();
    }

    private static <T> Stream<List<T>> rotations(List<T> items) {
        return IntStream.range(0, Math.min(items.size(), TRIES)).mapToObj(distance -> {
            List<T> rotated = new ArrayList<>(items);
            Collections.rotate(rotated, -distance);
            return rotated;
        });
    }

    private <T> T asSuperuser(Supplier<T> work) {
        return postgres.undoing(() -> {
            postgres.query(AS_SUPERUSER);
            return work.get();
        });
    }
}
