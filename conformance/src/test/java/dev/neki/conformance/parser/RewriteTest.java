package dev.neki.conformance.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.parser.RewriteOracle.Table;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.scope.RewriteException;
import dev.neki.parser.scope.Tables;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Renaming tables and adding conditions mean to Postgres what they claim to. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RewriteTest {
    private static final Table ORDERS = new Table("public", "orders");
    private static final Table CUSTOMERS = new Table("public", "customers");

    private final WireClient postgres = WireClient.connect(SharedPostgres.freshDatabase("""
            CREATE TABLE customers (id int PRIMARY KEY, name text, deleted_at date);
            CREATE TABLE orders (id int PRIMARY KEY, customer_id int, total int, tenant int);
            CREATE TABLE allowed AS SELECT 1 AS tenant;
            CREATE SCHEMA other;
            CREATE TABLE other.orders AS SELECT generate_series(1, 4) AS id;
            INSERT INTO customers VALUES (1, 'a', NULL), (2, 'b', '2020-01-01'), (3, 'c', NULL), (4, 'd', NULL);
            INSERT INTO orders VALUES (1, 1, 10, 1), (2, 1, 20, 2), (3, 2, 30, 1), (4, 3, 40, NULL), (5, 9, 50, 1)"""));
    private final RewriteOracle oracle = new RewriteOracle(postgres);

    @AfterAll
    void disconnect() {
        postgres.close();
    }

    static List<String> statements() {
        return Corpus.lines("rewrites");
    }

    private static Statement parse(String sql) {
        return Parser.parse(sql).getFirst();
    }

    @ParameterizedTest
    @MethodSource("statements")
    void renames(String sql) {
        assertThat(oracle.isRepeatable(parse(sql), List.of())).isTrue();
        assertThat(oracle.renaming(parse(sql), Map.of(ORDERS, "sales", CUSTOMERS, "clients")))
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("statements")
    void addsConditions(String sql) {
        for (String condition : List.of(
                "tenant = 1 OR total = 40",
                "tenant IN (SELECT tenant FROM allowed)",
                "EXISTS (SELECT FROM allowed a WHERE a.tenant = orders.tenant)")) {
            assertThat(oracle.restricting(parse(sql), Map.of(ORDERS, condition, CUSTOMERS, "deleted_at IS NULL")))
                    .isEmpty();
        }
    }

    @Test
    void anUpsertLeavesAHiddenRowAlone() {
        Statement upsert = Tables.addCondition(
                parse("insert into orders values (1), (2) on conflict (id) do update set total = 0 returning id"),
                name -> Parser.parseExpression("tenant = 1"));

        assertThat(postgres.query("BEGIN; " + upsert.toSql() + "; ROLLBACK")
                        .orThrow()
                        .rows())
                .extracting(row -> row.text(0))
                .containsExactly("1");
    }

    @Test
    void aColumnThatTheTableLacksIsNotTakenFromAnother() {
        Statement query = Tables.addCondition(
                parse("select (select count(*) from orders) from customers"),
                name -> Parser.parseExpression("deleted_at IS NULL"));

        assertThat(postgres.query(query.toSql()).error().sqlState()).isEqualTo("42703");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "create index on orders ((orders.id + 1)) where orders.total > 0",
                "create policy p on orders using (exists (select from customers c where c.id = orders.customer_id))",
                "alter table orders add check (public.orders.total > 0), add foreign key (id) references orders",
                "comment on column orders.id is 'x'",
                "create sequence s owned by public.orders.id",
                "create function f(orders.id%type) returns int return (select max(orders.id) from orders)",
                "copy orders to stdout",
                "truncate orders",
                "reindex table orders",
                "grant select on orders to public",
                "drop table orders"
            })
    void renamesInOtherStatements(String sql) {
        assertThat(oracle.isRepeatable(parse(sql), List.of())).isTrue();
        assertThat(oracle.renaming(parse(sql), Map.of(ORDERS, "sales"))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "truncate orders",
                "copy orders to stdout",
                "drop table orders",
                "do $$ begin delete from orders; end $$",
                "delete from orders where current of c",
                "select ctid from orders full join generate_series(1, 2) on false"
            })
    void refusesAConditionThatItCannotApply(String sql) {
        assertThatThrownBy(() -> Tables.addCondition(parse(sql), name -> Parser.parseExpression("tenant = 1")))
                .isInstanceOf(RewriteException.class);
    }

    @Test
    void refusesARenameThatWouldMoveAColumn() {
        Statement query = parse("select (select public.orders.id from customers orders limit 1) from public.orders");

        assertThatThrownBy(() -> Tables.rename(query, name -> QualifiedName.of(name.name() + "_old")))
                .hasMessageContaining("give one of them an alias");
    }
}
