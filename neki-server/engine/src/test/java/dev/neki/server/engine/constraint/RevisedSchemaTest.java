package dev.neki.server.engine.constraint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.ObjectChange;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Selection;
import dev.neki.planner.footprint.UnseenCode;
import dev.neki.server.engine.context.AffectedRelations;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What is derived from the schema before a statement, and from its change, equals what is derived from scratch. */
class RevisedSchemaTest {
    private static final Selection<Relation> WITH_CHECKS =
            Selection.ofRelations(table -> !table.checks().isEmpty());
    private static final Topology TOPOLOGY = Topology.ofShards(4)
            .withSharded(new TableName("postgres", "public", "authors"), List.of("id"))
            .withSharded(new TableName("postgres", "public", "books"), List.of("id"));
    private static final String MIGRATION = """
            CREATE TABLE authors (id int PRIMARY KEY, email text UNIQUE, CHECK (id > 0));
            CREATE TABLE books (id int PRIMARY KEY, author int REFERENCES authors);
            CREATE TABLE drafts (id int PRIMARY KEY, author int);
            CREATE TABLE scraps (code text UNIQUE) INHERITS (drafts);
            CREATE TABLE notes (code text REFERENCES scraps (code));
            ALTER TABLE drafts INHERIT books;
            ALTER TABLE authors RENAME email TO address;
            ALTER TABLE authors ALTER id TYPE bigint;
            CREATE FUNCTION known(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN EXISTS (TABLE secrets); END';
            ALTER TABLE books ADD CHECK (known(author));
            CREATE VIEW secrets AS SELECT pg_advisory_lock(1);
            DROP VIEW secrets;
            ALTER TABLE notes ADD CONSTRAINT sets CHECK (set_config('a.b', code, false) <> '');
            ALTER TABLE drafts NO INHERIT books;
            ALTER TABLE notes RENAME TO remarks;
            DROP TABLE remarks;
            DROP TABLE authors CASCADE;""";

    @Test
    void afterEachStatement() {
        Catalog revised = Catalog.builtIn();
        String script = "";
        for (String statement : MIGRATION.lines().toList()) {
            script += statement;
            Catalog whole = Catalog.fromDdl(script);
            revised = revise(revised, whole);
            Placements placements = new Placements(whole, TOPOLOGY);
            Keys expected = Keys.ofTables(placements, whole.userObjects().relations());
            Keys actual = Keys.of(new Schema("revised", 1, 0, revised, TOPOLOGY, 1, false));
            assertThat(actual.indexes()).as(statement).isEqualTo(expected.indexes());
            assertThat(actual.foreignKeys()).as(statement).isEqualTo(expected.foreignKeys());
            assertThat(actual.localIds()).as(statement).isEqualTo(expected.localIds());
            assertThat(lookUps(revised, whole)).as(statement).isEqualTo(lookUps(whole, whole));
            assertThat(Set.copyOf(new UnseenCode(actual.placements()).violations()))
                    .as(statement)
                    .isEqualTo(Set.copyOf(new UnseenCode(placements).violations()));
        }
    }

    @Test
    void aNewTableAffectsNoOther() {
        String script = MIGRATION.substring(0, MIGRATION.indexOf("ALTER"));
        Catalog before = Catalog.fromDdl(script);
        Catalog after = revise(before, Catalog.fromDdl(script + "CREATE TABLE prizes (author int REFERENCES authors)"));
        assertThat(AffectedRelations.between(new Placements(before, TOPOLOGY), new Placements(after, TOPOLOGY))
                        .after())
                .extracting(Relation::name)
                .containsExactly("prizes");
    }

    private static List<?> lookUps(Catalog catalog, Catalog whole) {
        return List.of(
                WITH_CHECKS.in(catalog),
                catalog.functions("known"),
                catalog.relation("public", "notes"),
                catalog.type("public", "notes"),
                whole.userObjects().relations().stream()
                        .map(table -> List.of(
                                catalog.relation(table.schema(), table.name()).map(Relation::columns),
                                catalog.children(table),
                                catalog.foreignKeysTo(table)))
                        .toList());
    }

    /** Takes over the instances of the relations that have not changed, as a load from a server does. */
    private static Catalog revise(Catalog earlier, Catalog whole) {
        CatalogObjects objects = whole.userObjects();
        List<Relation> relations = objects.relations().stream()
                .map(now -> earlier.findRelation(now.oid())
                        .filter(old -> !new ObjectChange<>(old, now).differs())
                        .orElse(now))
                .toList();
        return whole.withUserObjects(
                whole.database(),
                new CatalogObjects(
                        objects.roles(),
                        objects.schemas(),
                        objects.types(),
                        objects.collations(),
                        objects.casts(),
                        objects.operators(),
                        objects.functions(),
                        relations,
                        objects.implicitCalls()),
                earlier);
    }
}
