package dev.neki.planner.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class CatalogTest {
    private final Catalog catalog = Catalog.builtIn();

    @Test
    void searchesTheSystemSchemaFirstUnlessThePathPlacesIt() {
        assertThat(catalog.searchPath(List.of("$user", "public"), "nobody")).containsExactly("pg_catalog", "public");
        assertThat(catalog.searchPath(List.of("public", "pg_catalog"), "nobody"))
                .containsExactly("public", "pg_catalog");
    }

    @Test
    void bundlesTypesCastsAndOperators() {
        PgType integer = catalog.type("pg_catalog", "int4").orElseThrow();
        PgType bigint = catalog.type("pg_catalog", "int8").orElseThrow();

        assertThat(catalog.type(integer.array()).element()).isEqualTo(integer.oid());
        assertThat(catalog.type("pg_catalog", "name").orElseThrow().isArray()).isFalse();
        assertThat(catalog.cast(integer.oid(), bigint.oid()).orElseThrow().context())
                .isEqualTo(PgCast.Context.IMPLICIT);
        assertThat(catalog.operators("+"))
                .filteredOn(plus -> plus.left() == integer.oid() && plus.right() == bigint.oid())
                .extracting(plus -> catalog.function(plus.function()).name())
                .containsExactly("int48pl");
    }

    @Test
    void bundlesFunctionsAndSystemRelations() {
        assertThat(catalog.functions("now")).extracting(PgFunction::volatility).containsExactly(Volatility.STABLE);
        assertThat(catalog.functions("json_each").getFirst().outputs())
                .extracting(PgFunction.Parameter::name)
                .containsExactly("key", "value");
        assertThat(catalog.relation("pg_catalog", "pg_class").orElseThrow().column("relname"))
                .isPresent();
    }

    @Test
    void resolvesTheDefaultCollationToTheDatabaseLocale() {
        assertThat(catalog.collation(PgCollation.DEFAULT).provider()).isEqualTo(PgCollation.Provider.BUILTIN);
        assertThat(catalog.collation(PgCollation.DEFAULT).locale()).isEqualTo("C.UTF-8");
        assertThat(catalog.collation("pg_catalog", "en-x-icu").orElseThrow().provider())
                .isEqualTo(PgCollation.Provider.ICU);
    }
}
