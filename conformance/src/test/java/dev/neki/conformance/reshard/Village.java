package dev.neki.conformance.reshard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** A schema with many kinds of object, and awkward rows for it. */
final class Village {
    static final List<String> TABLES = List.of(
            "kinds", "people", "visits", "pets", "\"Odd Names\".\"a \"\"log\"\"\"", "\"Odd Names\".heir", "cheerful");

    private Village() {}

    static void createRoles(Database database) {
        if (database.rows("SELECT FROM pg_roles WHERE rolname = 'reshard_owner'")
                .isEmpty()) {
            database.run(
                    "CREATE ROLE reshard_owner",
                    "CREATE ROLE reshard_reader LOGIN PASSWORD 'reader' CONNECTION LIMIT 9 IN ROLE pg_monitor",
                    "ALTER ROLE reshard_reader SET search_path = 'Odd Names', public");
        }
    }

    static void create(Database database) {
        createRoles(database);
        database.run(resource("schema.sql"));
    }

    static void place(Database router) {
        router.run(
                "SELECT __neki.reference_table('kinds')",
                "SELECT __neki.shard_table('people'), __neki.shard_table('visits', 'id'), __neki.shard_table('pets')",
                "SELECT __neki.shard_table('\"Odd Names\".\"a \"\"log\"\"\"')");
    }

    static void fill(Database database) {
        database.run(resource("rows.sql"));
    }

    static void assertSame(Database router, Database postgres) {
        for (String table : TABLES) {
            String query = "SELECT * FROM " + table;
            assertThat(router.rows(query))
                    .as(table)
                    .isNotEmpty()
                    .containsExactlyInAnyOrderElementsOf(postgres.rows(query));
        }
        for (int id = 1; id <= 120; id += 7) {
            String query = "SELECT name, day FROM people JOIN visits USING (id) WHERE id = " + id + " ORDER BY day";
            assertThat(router.rows(query)).isEqualTo(postgres.rows(query));
        }
    }

    static String resource(String name) {
        try (InputStream in = requireNonNull(Village.class.getResourceAsStream("/reshard/" + name))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
