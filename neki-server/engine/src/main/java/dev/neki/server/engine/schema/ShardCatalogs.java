package dev.neki.server.engine.schema;

import dev.neki.planner.catalog.Catalog;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.engine.catalog.BuiltIns;
import dev.neki.server.engine.catalog.CatalogLoader;
import dev.neki.server.engine.catalog.ChangeScope;
import dev.neki.server.engine.catalog.LoadedCatalog;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the catalogs from the shards' system tables. */
public final class ShardCatalogs implements CatalogSource {
    private final InternalSql sql;
    private final ShardId authoritative;
    private final String maintenanceDatabase;
    private final BuiltIns builtIns = new BuiltIns();

    public ShardCatalogs(InternalSql sql, ShardId authoritative, String maintenanceDatabase) {
        this.sql = sql;
        this.authoritative = authoritative;
        this.maintenanceDatabase = maintenanceDatabase;
    }

    @Override
    public Catalog open(String database, Topology topology, SqlRunner connection) {
        SchemaUpgrade upgrade = new SchemaUpgrade(sql, authoritative, maintenanceDatabase, this);
        new SchemaInstaller(sql, maintenanceDatabase, upgrade).install(database, topology);
        return builtIns(connection);
    }

    Catalog builtIns(SqlRunner connection) {
        return builtIns.of(connection);
    }

    @Override
    public LoadedCatalog load(Catalog base, List<LoadedCatalog> earlier, SqlRunner connection) {
        return CatalogLoader.load(base, earlier, connection);
    }

    @Override
    public @Nullable LoadedCatalog loadChanges(
            Catalog base, LoadedCatalog before, ChangeScope scope, SqlRunner connection) {
        return CatalogLoader.loadChanges(base, before, scope, connection);
    }
}
