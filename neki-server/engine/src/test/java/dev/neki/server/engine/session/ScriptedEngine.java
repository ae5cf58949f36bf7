package dev.neki.server.engine.session;

import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Do;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.ProcedureCall;
import dev.neki.planner.plan.Routine;
import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.coordinator.scripted.ScriptedCluster;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.engine.catalog.ChangeScope;
import dev.neki.server.engine.catalog.LoadedCatalog;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.context.EventTriggerCall;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.TriggerCall;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.plan.Library;
import dev.neki.server.engine.routine.Interpreter;
import dev.neki.server.engine.routine.RoutineHost;
import dev.neki.server.engine.schema.CatalogSource;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.server.engine.settings.Watched;
import dev.neki.sidecar.Login;
import dev.neki.topology.Placement;
import dev.neki.topology.PublishedTopology;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import dev.neki.topology.store.FileTopologyStore;
import dev.neki.topology.store.TopologyStore;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** A real engine and coordinator over three scripted shards, which have the schema of the {@link Library}. */
final class ScriptedEngine implements AutoCloseable {
    private static final int TEXT = 25;
    private static final Map<String, String> SETTINGS = Map.ofEntries(
            Map.entry("client_encoding", "UTF8"),
            Map.entry("datestyle", "ISO, MDY"),
            Map.entry("intervalstyle", "postgres"),
            Map.entry("timezone", "UTC"),
            Map.entry("extra_float_digits", "1"),
            Map.entry("bytea_output", "hex"),
            Map.entry("default_transaction_isolation", "read committed"),
            Map.entry("deadlock_timeout", "1s"),
            Map.entry("role", "none"),
            Map.entry("search_path", "public"),
            Map.entry("server_version", "18.0"),
            Map.entry("session_authorization", "postgres"),
            Map.entry("standard_conforming_strings", "on"));

    private final ScriptedCluster cluster = new ScriptedCluster(3);
    private final Schema schema = Library.schema(3, 1);
    private final Connectors connectors = new Connectors(List.of(), null);
    private final Engine engine;
    private final List<TestClient> clients = new ArrayList<>();
    private final AtomicLong epoch = new AtomicLong(1);

    ScriptedEngine(Path directory) {
        TopologyStore store = new FileTopologyStore(directory.resolve("topology.json"));
        store.publish(new PublishedTopology(1, schema.topology()));
        Coordinator coordinator = cluster.coordinator();
        Schemas schemas = new Schemas(
                cluster.internalSql(),
                coordinator.keys(),
                store,
                new FixedCatalog(schema.catalog()),
                coordinator.authoritative(),
                ScriptedCluster.DATABASE);
        engine = new Engine(
                coordinator,
                cluster.internalSql(),
                schemas,
                new Engine.Resources(store, cluster.loop(), directory, connectors, new NoInterpreter()));
        cluster.shards().forEach(this::answerTheRoutersQuestions);
    }

    /** Returns a shard, counted from 1. */
    ScriptedShard shard(int number) {
        return cluster.shard(number);
    }

    /** Returns the shard that has a member. */
    ScriptedShard shardOf(long member) {
        ShardId id = ((Placement.Sharded) schema.topology().placement("postgres", "public", "members")).shardOf(member);
        return shard(cluster.shardIds().indexOf(id) + 1);
    }

    List<ScriptedShard> shards() {
        return cluster.shards();
    }

    /** Returns what the shards have done and contains this text, in order, such as {@code shard2: BEGIN}. */
    List<String> events(String part) {
        cluster.awaitQuiet();
        return cluster.events().stream().filter(event -> event.contains(part)).toList();
    }

    /** Has another router change the schema, unheard by this one. */
    void startEpochElsewhere() {
        epoch.incrementAndGet();
        shards().forEach(shard -> shard.setEpoch(epoch.get()));
    }

    TestClient connect() {
        Login.Client login = new Login.Client(ScriptedCluster.DATABASE, "postgres", "key");
        TestClient client = new TestClient(
                link -> SessionStart.open(engine, login, "10", Map.of(), cluster.loop(), clients.size() + 1, link));
        clients.add(client);
        return client;
    }

    private void answerTheRoutersQuestions(ScriptedShard shard) {
        shard.setEpoch(epoch.get());
        Response settings = columns(2);
        for (String name : Watched.ALL) {
            settings = settings.row(name, SETTINGS.getOrDefault(name, name.endsWith("timeout") ? "0" : ""));
        }
        shard.on("SELECT n, pg_catalog.current_setting(n, true)").returns(settings);
        shard.on("FROM pg_auth_members").returns(Response.ofValue("roles"));
        shard.on("FROM __neki.key_salts").returns(Response.ofValue("00"));
        shard.on("__neki.topology(), __neki.moves()")
                .responds(statement ->
                        columns(5).row(epoch.get(), schema.topology().toJson(), 0, "t", null));
        shard.on("__neki.advance_epoch(").responds(statement -> columns(4).row(null, epoch.get() + 1, 0, "f"));
    }

    /** Starts a response with so many columns of text. */
    static Response columns(int count) {
        Response response = Response.ofColumn("c1", TEXT);
        for (int number = 2; number <= count; number++) {
            response = response.column("c" + number, TEXT);
        }
        return response;
    }

    @Override
    public void close() {
        clients.forEach(TestClient::close);
        cluster.close();
    }

    private record FixedCatalog(Catalog catalog) implements CatalogSource {
        @Override
        public Catalog open(String database, Topology topology, SqlRunner connection) {
            return catalog;
        }

        @Override
        public LoadedCatalog load(Catalog base, List<LoadedCatalog> earlier, SqlRunner connection) {
            return LoadedCatalog.of(catalog);
        }

        @Override
        public LoadedCatalog loadChanges(Catalog base, LoadedCatalog before, ChangeScope scope, SqlRunner connection) {
            return before;
        }
    }

    /** The interpreter is a later module. */
    private static final class NoInterpreter implements Interpreter {
        @Override
        public String fire(TriggerCall call, RoutineHost host) {
            throw new AssertionError("no shard runs " + call.trigger().name());
        }

        @Override
        public void fire(EventTriggerCall call, RoutineHost host) {
            throw new AssertionError("no shard runs " + call.function().name());
        }

        @Override
        public void run(Do block, RoutineHost host) {
            throw new AssertionError("no shard runs " + block.toSql());
        }

        @Override
        public List<String> call(Call call, ProcedureCall resolved, RoutineHost host) {
            throw new AssertionError("no shard runs " + call.toSql());
        }

        @Override
        public List<String> call(Routine routine, List<String> arguments, RoutineHost host) {
            throw new AssertionError("no shard runs " + routine.function().name());
        }
    }
}
