package dev.neki.planner;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.planner.catalog.Catalog;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;

/** The schema and the four shards that the planner's tests plan for. */
public final class Shop {
    public static final Catalog CATALOG = Catalog.fromDdl(resource("schema.sql"));
    public static final Topology TOPOLOGY = Topology.fromJson(resource("topology.json"));
    public static final Planner PLANNER = Planner.of(CATALOG, TOPOLOGY);

    private Shop() {}

    /** Returns the shop's catalog with more objects. */
    static Catalog catalogWith(String ddl) {
        return ddl.isEmpty() ? CATALOG : Catalog.fromDdl(resource("schema.sql") + ddl);
    }

    private static String resource(String name) {
        try (InputStream stream = Objects.requireNonNull(Shop.class.getResourceAsStream("/shop/" + name))) {
            return new String(stream.readAllBytes(), UTF_8);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
