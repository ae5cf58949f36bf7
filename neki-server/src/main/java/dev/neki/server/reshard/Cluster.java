package dev.neki.server.reshard;

import dev.neki.server.execution.InternalSql;
import dev.neki.server.execution.Schema;
import dev.neki.server.schema.DatabaseSchema;
import dev.neki.server.schema.Schemas;
import dev.neki.server.transaction.Coordinator;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoopGroup;
import java.util.List;

/** The parts of a router that workflows use. */
public record Cluster(Coordinator coordinator, EventLoopGroup loops, InternalSql sql, Schemas schemas) {
    ShardId authoritative() {
        return coordinator.authoritative();
    }

    /** Returns a database's schema as it is committed now. */
    Schema current(String database) {
        return schemas.of(database).current();
    }

    void refresh(DatabaseSchema database) {
        database.heardOf(Long.parseLong(sql.script(authoritative(), database.name(), "SELECT __neki.epoch()")
                .value()));
    }

    /** Returns the databases that are templates, or else those that are not. */
    List<String> databases(boolean templates) {
        String query =
                "SELECT datname FROM pg_catalog.pg_database WHERE datallowconn AND datistemplate = $1 ORDER BY 1";
        return Work.text(sql.query(authoritative(), schemas.maintenanceDatabase(), query, Work.bind(templates)))
                .stream()
                .map(List::getFirst)
                .toList();
    }
}
