package dev.neki.conformance.reshard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.cli.Neki;
import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the commands of {@code docs/adopting.md} in their order, while an application places orders. */
class JourneyTest {
    private static final Path PAGE = Path.of("..", "docs", "adopting.md");
    private static final Pattern BLOCK = Pattern.compile("(?s)```(console|sql)\\n(.*?)\\n(.*?)```");

    private static final String DEFINITIONS = """
            SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'public'::regnamespace
            UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal OR tgname ~ 'neki' OR tgqual IS NOT NULL
            UNION ALL SELECT concat(relname, relreplident) FROM pg_class WHERE relnamespace = 'public'::regnamespace
            UNION ALL SELECT nspname FROM pg_namespace WHERE nspname ~ 'neki' UNION ALL SELECT pubname FROM pg_publication WHERE pubname ~ 'neki'
            UNION ALL SELECT subname FROM pg_subscription WHERE subname ~ 'neki' ORDER BY 1""";

    private final Queue<MatchResult> blocks = new ArrayDeque<>();

    /** The servers, by what the page calls them. */
    private final Map<String, Endpoint> servers = new HashMap<>();

    @Test
    void noOrderIsLostOnTheWayInOrOut(@TempDir Path directory) throws IOException {
        BLOCK.matcher(Files.readString(PAGE)).results().forEach(blocks::add);
        SharedPostgres.execute(
                SharedPostgres.server().endpoint(),
                "CREATE ROLE shop_owner LOGIN PASSWORD 'secret'",
                "CREATE DATABASE journey OWNER shop_owner");
        Endpoint old = SharedPostgres.server().endpoint().withDatabase("journey");
        Endpoint owner = old.withLogin("shop_owner", "secret");
        SharedPostgres.execute(owner, Village.resource("journey.sql"));
        Endpoint warehouse = SharedPostgres.freshDatabase(
                "CREATE TABLE orders (id bigint PRIMARY KEY, customer_id int, product_id int, token bigint, total numeric, placed timestamptz)");
        servers.putAll(Map.of("-- On the old server:", old, "\"$OLD\"", owner, "-- On the warehouse:", warehouse));
        List<String> definitions = rows(old, DEFINITIONS);

        List<String> ordersInCluster;
        LocalClusterOptions options = LocalClusterOptions.disposable(
                        directory, Topology.ofShards(2), LocalClusterOptions.Transport.LOCAL, SharedPostgres.PASSWORD)
                .withShards(3);
        try (LocalCluster cluster = LocalCluster.start(options);
                Shoppers shoppers = new Shoppers(owner)) {
            SharedPostgres.execute(cluster.router(), "CREATE DATABASE shop");
            Endpoint router = cluster.router().withDatabase("shop");
            servers.put("-- On a router:", router);

            runThrough("check", shoppers);
            runThrough("switch");
            assertRefusesWrites(owner);
            assertThat(
                            rows(
                                    router,
                                    "SELECT rolbypassrls, has_table_privilege(oid, 'orders', 'SELECT') FROM pg_roles WHERE rolname ~ '^neki_back_'"))
                    .containsExactly("f|f");
            shoppers.pointAt(router.withLogin("shop_owner", "secret"));
            runThrough("shard_table", shoppers);
            runThrough("spread", shoppers);
            assertThat(rows(router, "SELECT shards FROM __neki.tables WHERE table_name = 'orders'"))
                    .containsExactly("{shard1,shard2,shard3}");
            runThrough("CREATE SUBSCRIPTION", shoppers);
            assertGoingBackNeedsTheSameRows(router, old, shoppers);

            runThrough("back");
            assertRefusesWrites(router);
            ordersInCluster = orders(router);
            assertThat(rows(router, "SELECT token FROM orders"))
                    .containsExactlyInAnyOrderElementsOf(shoppers.acknowledged());
            shoppers.pointAt(owner);
            shoppers.awaitProgress();
            shoppers.close();
            assertThat(rows(old, "SELECT token FROM orders JOIN history USING (token) WHERE noted = 'placed'"))
                    .containsExactlyInAnyOrderElementsOf(shoppers.acknowledged());
            assertBooksBalance(old);
            assertThat(rows(old, DEFINITIONS)).isEqualTo(definitions);
            Eventually.until(() -> orders(warehouse).equals(ordersInCluster), () -> "the warehouse to have all orders");

            runThrough("unshard_table");
        }

        try (EmbeddedPostgres shard = EmbeddedPostgres.builder(directory.resolve("shard1"), SharedPostgres.PASSWORD)
                .disposable()
                .start()) {
            servers.put("\"$SHARD1\"", shard.endpoint());
            runThrough("uninstall");
            Endpoint plain = shard.endpoint().withDatabase("shop");
            assertThat(orders(plain)).isEqualTo(ordersInCluster);
            assertThat(rows(plain, DEFINITIONS)).isEqualTo(definitions);
            SharedPostgres.execute(plain, "SELECT place_order(1, 1, -1)");
            assertBooksBalance(plain);
        }
        assertThat(blocks).isEmpty();
    }

    /** A write past the subscription, such as DDL can make, must stop the way back, and leave the cluster in use. */
    private static void assertGoingBackNeedsTheSameRows(Endpoint router, Endpoint old, Shoppers shoppers) {
        String[] back = {"reshard", "back", "--url", router.url(), "--source", old.url()};
        List<Endpoint> owners =
                List.of(router.withLogin("shop_owner", "secret"), old.withLogin("shop_owner", "secret"));
        // The command logs in as a superuser on both sides, and must plan no scan as one.
        owners.forEach(owner -> SharedPostgres.execute(owner, ImportTest.spyOn("products", "postgres")));
        SharedPostgres.execute(old, "ALTER TABLE products ADD stock int DEFAULT 1");
        assertThat(Neki.runHere(back).output()).contains("public.products is not the same");
        SharedPostgres.execute(router, "ALTER TABLE products ADD stock int DEFAULT 2");
        assertThat(Neki.runHere(back).output()).contains("table public.products has other rows");
        shoppers.awaitProgress();
        SharedPostgres.execute(router, "ALTER TABLE products DROP stock");
        SharedPostgres.execute(old, "ALTER TABLE products DROP stock");
        owners.forEach(owner -> SharedPostgres.execute(owner, "DROP STATISTICS planned", "DROP FUNCTION spy"));
    }

    private static void assertRefusesWrites(Endpoint endpoint) {
        try (Database database = new Database(endpoint)) {
            for (String write : List.of(
                    "SELECT place_order(1, 1, -1)", "DELETE FROM orders WHERE customer_id = 2", "TRUNCATE history")) {
                assertThat(database.error(write)).startsWith("25006");
            }
        }
    }

    private static void assertBooksBalance(Endpoint database) {
        assertThat(
                        rows(
                                database,
                                "SELECT id FROM customers c WHERE spent <> (SELECT coalesce(sum(total), 0) FROM orders WHERE customer_id = c.id)"))
                .isEmpty();
    }

    private void runThrough(String word, Shoppers shoppers) {
        shoppers.awaitProgress();
        runThrough(word);
        shoppers.awaitProgress();
    }

    /** Runs the page's next blocks, up to the first that has this word. */
    private void runThrough(String word) {
        MatchResult block;
        do {
            block = blocks.remove();
            if (block.group(1).equals("sql")) {
                runSql(servers.get(block.group(2)), block.group(3));
            } else {
                assertThat(runCommand(block.group(2))).contains(block.group(3));
            }
        } while (!block.group().contains(word));
    }

    private void runSql(Endpoint server, String statements) {
        Endpoint router = servers.get("-- On a router:");
        SharedPostgres.execute(
                server,
                statements
                        .replace("host=router port=6432", "host=" + router.host() + " port=" + router.port())
                        .lines()
                        .toArray(String[]::new));
    }

    private String runCommand(String line) {
        List<String> arguments =
                new ArrayList<>(List.of(line.substring("$ ./neki ".length()).split(" ")));
        arguments.replaceAll(
                word -> servers.containsKey(word) ? servers.get(word).url() : word);
        if (arguments.getFirst().equals("reshard")) {
            arguments.addAll(List.of("--url", servers.get("-- On a router:").url()));
        }
        return Neki.succeed(arguments.toArray(String[]::new));
    }

    private static List<String> orders(Endpoint database) {
        return rows(
                database, "SELECT id, customer_id, token, total, extract(epoch FROM placed) FROM orders ORDER BY id");
    }

    private static List<String> rows(Endpoint endpoint, String query) {
        try (Database database = new Database(endpoint)) {
            return database.rows(query);
        }
    }
}
