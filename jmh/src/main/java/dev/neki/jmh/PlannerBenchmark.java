package dev.neki.jmh;

import dev.neki.parser.Parser;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** What a miss in the plan cache costs: parsing, binding and planning, for tables that are each sharded by their own key. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Warmup(iterations = 8, time = 2)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class PlannerBenchmark {
    static final String SCHEMA = """
            CREATE TABLE customers (id bigint PRIMARY KEY, name text, country text);
            CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint, total numeric, created_at timestamptz);
            CREATE TABLE items (order_id bigint, product_id bigint, quantity int);
            CREATE TABLE products (id bigint PRIMARY KEY, supplier_id bigint, price numeric);
            CREATE TABLE suppliers (id bigint PRIMARY KEY, name text);
            """;

    private final Planner planner = Planner.of(Catalog.fromDdl(SCHEMA), topology());

    private static Topology topology() {
        Topology topology = Topology.ofShards(4);
        for (String table : List.of("customers", "orders", "items", "products", "suppliers")) {
            topology = topology.withSharded(
                    new TableName("postgres", "public", table), List.of(table.equals("items") ? "order_id" : "id"));
        }
        return topology;
    }

    @Benchmark
    public Plan point() {
        return plan("SELECT name FROM customers WHERE id = $1");
    }

    @Benchmark
    public Plan twoTables() {
        return plan("""
                SELECT c.name, o.total, o.created_at
                FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.created_at >= $1""");
    }

    @Benchmark
    public Plan fiveTables() {
        return plan("""
                SELECT c.name, s.name, sum(i.quantity * p.price)
                FROM customers c JOIN orders o ON o.customer_id = c.id JOIN items i ON i.order_id = o.id
                JOIN products p ON p.id = i.product_id JOIN suppliers s ON s.id = p.supplier_id
                WHERE c.country = 'SE' AND o.created_at >= $1 GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 10""");
    }

    /** The router plans a parsed statement, and leaves the checks to Postgres. */
    private Plan plan(String sql) {
        return planner.plan(Parser.parse(sql).getFirst(), sql, PlanOptions.DEFAULT);
    }
}
