package dev.neki.server.connectors.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.SqlState;
import dev.neki.server.connectors.Options;
import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.Cancellation;
import dev.neki.sidecar.connector.Connector;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.ForeignColumn;
import dev.neki.sidecar.connector.ForeignTable;
import dev.neki.sidecar.connector.ListedTable;
import dev.neki.sidecar.connector.Scan;
import dev.neki.sidecar.connector.ScanPlan;
import dev.neki.sidecar.connector.Source;
import dev.neki.sidecar.connector.TableDescription;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.exceptions.JedisAccessControlException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.util.SafeEncoder;

/** Reads hashes as one split: by their keys if a condition lists them, and otherwise by a scan of the database. */
final class RedisConnector implements Connector {
    private static final int DEFAULT_PORT = 6379;
    private static final int CONNECT_MILLIS = 10_000;
    private static final int SAMPLED_HASHES = 1000;
    private static final int SAMPLED_PAGES = 200;
    private static final int MAX_IMPORTED_TABLES = 1000;

    @Override
    public List<ListedTable> listTables(
            Source source, String schema, Map<String, String> options, Cancellation cancellation) {
        Options unused = Options.of("an import", options);
        if (!schema.matches("\\d{1,4}")) {
            throw new ConnectorException(
                    "HV00Q",
                    "Redis has no schema \"" + schema + "\"",
                    "Import a database by its number, such as \"0\".");
        }
        Set<String> names = new TreeSet<>();
        return connected(source, Integer.valueOf(schema), cancellation, redis -> {
            new Hashes(redis, "").scan(keys -> {
                keys.stream()
                        .map(key -> new String(key, UTF_8))
                        .filter(key -> key.indexOf(':') > 0)
                        .forEach(key -> names.add(key.substring(0, key.indexOf(':'))));
                if (names.size() > MAX_IMPORTED_TABLES) {
                    throw new ConnectorException(
                            SqlState.PROGRAM_LIMIT_EXCEEDED,
                            "the keys have more than " + MAX_IMPORTED_TABLES + " prefixes",
                            "Use CREATE FOREIGN TABLE.");
                }
                return true;
            });
            return names.stream()
                    .map(name -> new ListedTable(name, Map.of("database", schema, "prefix", name + ":")))
                    .toList();
        });
    }

    @Override
    public TableDescription describeTable(ForeignTable table, Cancellation cancellation) {
        HashTable layout = new HashTable(table);
        return connected(table.source(), layout.database(), cancellation, redis -> {
            Hashes hashes = new Hashes(redis, layout.prefix());
            List<byte[]> sample = new ArrayList<>();
            long[] rows = {0};
            long[] pages = {0};
            hashes.scan(keys -> {
                rows[0] += keys.size();
                keys.stream().limit(SAMPLED_HASHES - sample.size()).forEach(sample::add);
                return ++pages[0] < SAMPLED_PAGES || sample.isEmpty();
            });
            if (pages[0] >= SAMPLED_PAGES) {
                rows[0] = Math.max(rows[0], rows[0] * redis.dbSize() / (pages[0] * Hashes.KEYS_PER_CALL));
            }
            Set<String> fields = new TreeSet<>();
            sample.forEach(key -> redis.hkeys(key).forEach(field -> fields.add(new String(field, UTF_8))));
            fields.remove(layout.keyColumn());
            Stream<ForeignColumn> key =
                    Stream.of(new ForeignColumn(layout.keyColumn(), "text", true, Math.max(1, rows[0])));
            return new TableDescription(
                    Stream.concat(key, fields.stream().map(field -> ForeignColumn.of(field, "text")))
                            .toList(),
                    OptionalLong.of(rows[0]));
        });
    }

    @Override
    public ScanPlan listSplits(Scan scan, Cancellation cancellation) {
        HashTable layout = new HashTable(scan.table());
        return ScanPlan.applying(
                scan, condition -> layout.keysOf(condition).isPresent(), List.of(layout.prefix() + "*"));
    }

    @Override
    public void readSplits(Scan scan, List<String> splits, BatchSink sink, Cancellation cancellation) {
        HashTable layout = new HashTable(scan.table());
        if (!splits.isEmpty()) {
            connected(
                    scan.table().source(),
                    layout.database(),
                    cancellation,
                    redis -> layout.read(scan, new Hashes(redis, layout.prefix()), sink));
        }
    }

    private static <T> T connected(
            Source source, @Nullable Integer database, Cancellation cancellation, Function<Jedis, T> work) {
        Options options = Options.ofServer(source, "url");
        String unused = options.required("url", "redis://host:6379/0");
        URI url = options.parsed("url", "redis://host:port/database, or rediss:// for TLS", RedisConnector::parse)
                .orElseThrow();

        DefaultJedisClientConfig config = DefaultJedisClientConfig.builder()
                .user(source.credentials().get("user"))
                .password(source.credentials().get("password"))
                .database(
                        database != null
                                ? database
                                : url.getPath().length() > 1
                                        ? Integer.parseInt(url.getPath().substring(1))
                                        : 0)
                .sslOptions(url.getScheme().equals("rediss") ? SslOptions.defaults() : null)
                .connectionTimeoutMillis(CONNECT_MILLIS)
                .socketTimeoutMillis(6 * CONNECT_MILLIS)
                .build();
        try (Jedis redis =
                new Jedis(new HostAndPort(url.getHost(), url.getPort() < 0 ? DEFAULT_PORT : url.getPort()), config)) {
            cancellation.onCancel(redis.getConnection()::forceDisconnect);
            refuseCluster(redis);
            return work.apply(redis);
        } catch (JedisAccessControlException denied) {
            throw new ConnectorException(
                    ConnectorException.FAILED,
                    "the source refused the login or a command",
                    "Check the user and the password of the user mapping.");
        } catch (JedisConnectionException lost) {
            throw new ConnectorException(
                    ConnectorException.UNREACHABLE, "the connection to the source failed: " + lost.getMessage(), null);
        } catch (JedisException failure) {
            throw new ConnectorException(ConnectorException.FAILED, "the source failed: " + failure.getMessage(), null);
        }
    }

    /**
     * A node of a Redis Cluster scans only its own keys. Scanning every node would not be safe either, since a key can
     * migrate between them meanwhile. HELLO tells the mode, and unlike INFO no ACL can deny it.
     */
    private static void refuseCluster(Jedis redis) {
        List<?> fields = (List<?>) SafeEncoder.encodeObject(redis.sendCommand(Protocol.Command.HELLO, "2"));
        if (Collections.indexOfSubList(fields, List.of("mode", "cluster")) >= 0) {
            throw ConnectorException.unsupported(
                    "the source is a node of a Redis Cluster, and has only some of the keys",
                    "Use a Redis server that is not in cluster mode.");
        }
    }

    private static URI parse(String text) {
        URI url = URI.create(text);
        if (!text.matches("rediss?://[^/?@]+(/\\d{0,4})?") || url.getHost() == null) {
            throw new IllegalArgumentException();
        }
        return url;
    }
}
