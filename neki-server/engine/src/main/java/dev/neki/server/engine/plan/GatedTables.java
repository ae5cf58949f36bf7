package dev.neki.server.engine.plan;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.graph.Traverser;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Requirement;
import dev.neki.sidecar.TableSet;
import java.util.List;
import java.util.stream.Stream;

/**
 * Finds the tables under which a query or a write meets other transactions at the gates. If one statement can change what
 * another reads, their sets overlap.
 *
 * <p>A plan's effects name the tables that it and its code use, but not what a shard reaches through inheritance and foreign
 * keys. So each table also stands for its relatives, and for those that it refers to.
 */
public final class GatedTables {
    private static final Cache<Effects, TableSet> OF_PLANS =
            Caffeine.newBuilder().weakKeys().build();

    private GatedTables() {}

    /** Takes the effects of a plan, and the catalog for which it was made. */
    public static TableSet of(Effects effects, Catalog catalog) {
        // Code that cannot be read beforehand counts as changing the session.
        if (effects.changesSession() || effects.needs().contains(Requirement.ROUTINE_CALLS)) {
            return TableSet.ALL;
        }
        return OF_PLANS.get(effects, absent -> find(effects, catalog));
    }

    private static TableSet find(Effects effects, Catalog catalog) {
        List<Relation> named = effects.tables().stream()
                .flatMap(table -> catalog.relation(table.schema(), table.name()).stream())
                .toList();
        if (named.size() < effects.tables().size()) {
            return TableSet.ALL;
        }
        TableSet found = TableSet.NONE;
        for (Relation table :
                Traverser.<Relation>forGraph(each -> neighbours(each, catalog)).breadthFirst(named)) {
            found = found.and(table.parents().isEmpty() ? TableSet.of(table.oid()) : TableSet.NONE);
        }
        return found;
    }

    private static List<Relation> neighbours(Relation table, Catalog catalog) {
        return Stream.concat(
                        catalog.children(table).stream(),
                        Stream.concat(
                                        table.parents().stream(),
                                        table.foreignKeys().stream().map(key -> key.referenced()))
                                .map(catalog::relation))
                .toList();
    }
}
