package dev.neki.planner.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgCollation;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import org.junit.jupiter.api.Test;

class DdlCatalogReaderTest {
    @Test
    void readsTablesWithTheirKeysAndDefaults() {
        Catalog catalog = Catalog.fromDdl("""
                CREATE SCHEMA shop;
                CREATE TYPE size AS ENUM ('small', 'large');
                CREATE TABLE shop.customers (id bigint GENERATED ALWAYS AS IDENTITY, email varchar(40) COLLATE "C" UNIQUE, size size DEFAULT 'small');
                ALTER TABLE ONLY shop.customers ADD CONSTRAINT key PRIMARY KEY (id);
                CREATE TABLE orders (id serial, customer bigint REFERENCES shop.customers ON DELETE CASCADE) PARTITION BY RANGE (id);
                CREATE TABLE early PARTITION OF orders FOR VALUES FROM (0) TO (10);
                CREATE UNIQUE INDEX one ON shop.customers (lower(email)) WHERE id > 0;
                COMMENT ON TABLE orders IS 'ignored'""");
        Relation customers = catalog.relation("shop", "customers").orElseThrow();
        Relation orders = catalog.relation("public", "orders").orElseThrow();

        assertThat(customers.column("email").orElseThrow())
                .extracting(Attribute::typmod, Attribute::collation)
                .containsExactly(44, PgCollation.C);
        assertThat(customers.uniqueIndexes())
                .extracting(Index::name)
                .containsExactly("customers_email_key", "key", "one");
        assertThat(catalog.foreignKeysTo(customers))
                .extracting(ForeignKey::referencedColumns)
                .containsExactly(List.of("id"));
        assertThat(catalog.relation(orders.columns().getFirst().sequence()).name())
                .isEqualTo("orders_id_seq");
        assertThat(catalog.children(orders).getFirst().columns()).isEqualTo(orders.columns());
    }

    @Test
    void storesViewsAndDefaultsWithTheSchemasOfTheirNames() {
        Catalog catalog = Catalog.fromDdl("""
                CREATE DOMAIN cents AS bigint NOT NULL CHECK (VALUE >= 0);
                CREATE FUNCTION fee(rate int DEFAULT 2) RETURNS bigint IMMUTABLE RETURN rate * 100;
                CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql SET search_path = public AS 'BEGIN RETURN NEW; END';
                CREATE TABLE orders (id int, total cents DEFAULT fee());
                CREATE TRIGGER touch BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION touch();
                CREATE VIEW sums (spend) AS SELECT sum(total), count(*) FROM orders""");
        Relation orders = catalog.relation("public", "orders").orElseThrow();
        Relation sums = catalog.relation("public", "sums").orElseThrow();

        assertThat(orders.columns().getLast().defaultSql()).contains("public.fee()");
        assertThat(catalog.function(orders.triggers().getFirst().function()).config())
                .containsExactly("search_path=public");
        assertThat(sums.columns())
                .extracting(column ->
                        column.name() + " " + catalog.type(column.type()).name())
                .containsExactly("spend numeric", "count int8");
        assertThat(sums.viewSql()).contains("public.orders");
    }

    @Test
    void namesWhatItCannotRead() {
        assertThatThrownBy(() -> Catalog.fromDdl("CREATE EXTENSION other; CREATE TABLE a (id missing)"))
                .isInstanceOf(BindException.class)
                .hasMessageContaining("missing");
        assertThatThrownBy(() -> Catalog.fromDdl("CREATE TABLE a (); CREATE TABLE a ()"))
                .hasMessage("relation \"a\" already exists");
        assertThatThrownBy(() -> Catalog.fromDdl("CREATE TABLE a (); ALTER TABLE a RENAME TO b"))
                .hasMessageContaining("RENAME");
    }
}
