package dev.neki.server.engine.plan;

import dev.neki.planner.catalog.Catalog;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.List;

/** A small schema on three shards: members and their loans are sharded, genres are a reference table, notes are unsharded. */
public final class Library {
    public static final String DDL = """
            CREATE TABLE members (id bigint PRIMARY KEY, name text, email text);
            CREATE TABLE loans (id bigint, member_id bigint NOT NULL, due date, PRIMARY KEY (member_id, id));
            CREATE TABLE genres (code text PRIMARY KEY, name text);
            CREATE TABLE notes (id int PRIMARY KEY, body text);
            CREATE UNIQUE INDEX loans_due ON loans (member_id, due);
            CREATE INDEX members_name ON members (name);
            CREATE SEQUENCE tickets;
            CREATE PROCEDURE rename_member(who bigint, wanted text) LANGUAGE plpgsql
              AS $$ BEGIN UPDATE members SET name = wanted WHERE id = who; END $$;
            CREATE PROCEDURE rename_all(wanted text) LANGUAGE plpgsql AS $$ BEGIN UPDATE members SET name = wanted; END $$;
            CREATE PROCEDURE remember(what text) LANGUAGE plpgsql
              AS $$ BEGIN INSERT INTO notes VALUES (nextval('tickets'), what); PERFORM pg_notify('notes', what); END $$;
            """;

    private Library() {}

    /** Returns the schema in an epoch, on so many shards. */
    public static Schema schema(int shards, long epoch) {
        Topology topology = Topology.ofShards(shards);
        if (shards > 1) {
            topology = topology.withSharded(table("members"), List.of("id"))
                    .withSharded(table("loans"), List.of("member_id"))
                    .withReference(table("genres"));
        }
        return new Schema("postgres", epoch, 0, Catalog.fromDdl(DDL), topology, epoch, false);
    }

    private static TableName table(String name) {
        return new TableName("postgres", "public", name);
    }
}
