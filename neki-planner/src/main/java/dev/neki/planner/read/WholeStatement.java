package dev.neki.planner.read;

import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Effects;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A query or a write as one piece of code, which goes untouched to the authoritative shard if its {@link Footprint} fits there.
 * Code that does not bind has a footprint too, so the catalog queries of tools and drivers work whatever syntax they use.
 */
public final class WholeStatement {
    private final Statement statement;
    private final List<Integer> parameterTypes;
    private final Placements placements;
    private final Footprints footprints;
    private final List<Relation> named = new ArrayList<>();
    private boolean modifies;
    private boolean locks;
    private @Nullable Footprint footprint;

    public WholeStatement(
            Statement statement,
            List<Integer> parameterTypes,
            Placements placements,
            Footprints footprints,
            List<String> searchPath) {
        this.statement = statement;
        this.parameterTypes = parameterTypes;
        this.placements = placements;
        this.footprints = footprints;
        Trees.walk(statement, node -> {
            if (node instanceof TableRef table) {
                relation(table.name(), searchPath).ifPresent(named::add);
            }
            modifies |= node instanceof Modification;
            locks |= node instanceof Locking;
            return true;
        });
    }

    /** Whether the authoritative shard alone gives the statement's right result, the router's time aside. */
    public boolean isConfined() {
        return named.stream().noneMatch(table -> placements.of(table).placement() instanceof Placement.Sharded)
                && footprint().fitsAuthoritativeShard(placements);
    }

    /** Whether planning could change nothing: the statement is confined, only reads, and needs no time from the router. */
    public boolean needsNoPlan(boolean sharesTime) {
        return !modifies
                && !locks
                && named.stream().noneMatch(this::mayRunElsewhere)
                && isConfined()
                && !(sharesTime && footprint().has(Footprint.Trait.CLOCK_IN_OWN_TEXT));
    }

    /** Whether one of these shards lacks a view that the statement names. Only the authoritative shard has temporary ones. */
    public boolean namesViewMissingOn(List<ShardId> shards) {
        return named.stream().anyMatch(view -> view.kind() == Relation.Kind.VIEW && view.isTemporary())
                && !shards.equals(List.of(placements.topology().authoritativeShard()));
    }

    /** Whether the statement writes a table, at its top or in a WITH. */
    public boolean modifies() {
        return modifies;
    }

    /** Returns the effects of the statement where one shard runs it as it is. */
    public Effects effects() {
        EffectFinder finder = new EffectFinder(placements, footprints);
        return named.stream()
                .map(finder::reading)
                .reduce(new Effects(modifies, locks, false, Set.of()), Effects::and)
                .and(finder.hidden(footprint()));
    }

    /** Any shard can read a reference table, and a view or a policy may lead to one. */
    private boolean mayRunElsewhere(Relation relation) {
        boolean isUsersView = relation.kind() == Relation.Kind.VIEW
                && !relation.isSystem()
                && !relation.schema().equals(Placements.INTERNAL_SCHEMA);
        return placements.of(relation).placement() instanceof Placement.Reference
                || ((isUsersView || relation.rowSecurity())
                        && placements.topology().shards().size() > 1);
    }

    private Footprint footprint() {
        if (footprint == null) {
            footprint = footprints.ofOwnText(statement, parameterTypes);
        }
        return footprint;
    }

    private Optional<Relation> relation(QualifiedName name, List<String> searchPath) {
        Catalog catalog = placements.catalog();
        String schema = name.schema();
        return schema == null ? catalog.relation(searchPath, name.name()) : catalog.relation(schema, name.name());
    }
}
