package dev.neki.planner.read;

import dev.neki.parser.ast.ArrayComparison;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.SubqueryComparison;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.ValueFunction;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.clock.ClockCalls;
import dev.neki.planner.clock.NowLiteral;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.route.RouterCalls;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Optional;

/**
 * What the names in a statement say about it, without binding. That is enough to send it untouched to the one shard that
 * has all it names, so the catalog queries of tools and drivers work whatever syntax and types they use.
 */
public final class UnboundReferences {

    private final Statement statement;
    private final Placements placements;
    private final Catalog catalog;
    private final Footprints footprints;
    private final EffectFinder finder;
    private final List<String> searchPath;
    private final ShardId home;
    private Effects effects = Effects.NONE;
    private boolean confined = true;
    private boolean hasCopies;
    private boolean readsClock;
    private boolean modifies;

    public UnboundReferences(
            Statement statement, Placements placements, Footprints footprints, List<String> searchPath) {
        this.statement = statement;
        this.footprints = footprints;
        this.finder = new EffectFinder(placements, footprints);
        this.placements = placements;
        this.catalog = placements.catalog();
        this.searchPath = searchPath;
        this.home = placements.topology().authoritativeShard();
        Trees.walk(statement, node -> {
            note(node);
            return true;
        });
        confined = confined
                && runsAtHome(footprints.ofUnnamedCalls())
                && (catalog.userObjects().relations().stream()
                                .noneMatch(table -> table.kind() == Relation.Kind.CONNECTOR_TABLE)
                        || !footprints.ofSyntax(statement).mayUseConnectorTable(catalog));
    }

    /** Whether the authoritative shard alone gives the statement's right result, the router's time aside. */
    public boolean isConfined() {
        return confined && !(hasCopies && (modifies || effects.locksRows()));
    }

    /** Whether binding could change nothing: the statement is confined, only reads, and needs no time from the router. */
    public boolean needsNoBinding(boolean sharesTime) {
        return isConfined() && !hasCopies && !modifies && !(readsClock && sharesTime);
    }

    /** Whether the statement writes a table, at its top or in a WITH. */
    public boolean modifies() {
        return modifies;
    }

    /** Returns the effects of a confined statement. */
    public Effects effects() {
        List<Relation> written = effects.tables().stream()
                .filter(table -> modifies)
                .flatMap(table -> catalog.relation(table.schema(), table.name()).stream())
                .toList();
        // The names alone do not show what views, policies, domains and casts run.
        return effects.and(finder.writing(written))
                .and(footprints.ofSyntax(statement).onSession());
    }

    private void note(Node node) {
        switch (node) {
            case TableRef table -> relation(table.name()).ifPresent(this::note);
            case FunctionCall call -> call(call.name());
            case OperatorCall call -> operator(call.operator());
            // A function of one row can be called as if it were a column.
            case ColumnRef column
            when column.names().size() > 1 -> field(column.names().getLast());
            case Selector.Field field -> field(field.name());
            case ArrayComparison comparison -> operator(comparison.operator());
            case SubqueryComparison comparison -> operator(comparison.operator());
            case TypeName type ->
                confined &= footprints
                        .ofSyntax(type)
                        .hosts(placements, List.of(home))
                        .contains(home);
            case ValueFunction value -> readsClock |= ClockCalls.isClock(value);
            case Literal literal -> readsClock |= NowLiteral.matches(literal.value());
            case Cast cast ->
                readsClock |= !(cast.operand() instanceof Literal)
                        && catalog.type(searchPath, cast.type().name().name())
                                .filter(type -> NowLiteral.isReadBy(
                                        catalog.baseType(type.oid()).oid()))
                                .isPresent();
            case Locking locking -> effects = effects.and(EffectFinder.LOCKS);
            case Modification write -> {
                modifies = true;
                effects = effects.and(EffectFinder.WRITES);
            }
            default -> {}
        }
    }

    private Optional<Relation> relation(QualifiedName name) {
        String schema = name.schema();
        return schema == null ? catalog.relation(searchPath, name.name()) : catalog.relation(schema, name.name());
    }

    private void note(Relation relation) {
        effects = effects.and(finder.reading(relation));
        Placement placement = placements.of(relation).placement();
        hasCopies |= placement instanceof Placement.Reference;
        boolean hidesTables = relation.viewSql() != null
                && relation.kind() == Relation.Kind.VIEW
                && !relation.schema().equals(Placements.INTERNAL_SCHEMA);
        confined &= !(placement instanceof Placement.Sharded)
                && placement.shards().contains(home)
                && ((!hidesTables && !relation.rowSecurity())
                        || (placements.topology().shards().size() == 1 && runsAtHome(footprints.ofRead(relation))));
    }

    private void field(String name) {
        catalog.functions(name).stream()
                .filter(function -> !function.isBuiltIn())
                .forEach(this::note);
    }

    private void operator(QualifiedName symbol) {
        catalog.operators(symbol.name()).stream()
                .map(PgOperator::function)
                .filter(oid -> !Catalog.isBuiltInOid(oid))
                .forEach(oid -> note(catalog.function(oid)));
    }

    private boolean runsAtHome(Footprint code) {
        return (placements.topology().shards().size() == 1 && !code.has(Footprint.Trait.CLIENT_VALUES))
                || !code.hosts(placements, List.of(home)).isEmpty();
    }

    private void call(QualifiedName name) {
        // A call such as small(1) may be a cast.
        catalog.type(searchPath, name.name()).ifPresent(type -> confined &= runsAtHome(footprints.ofDomain(type)));
        readsClock |= ClockCalls.FUNCTIONS.contains(name.name()) || name.name().equals("age");
        confined &= !RouterCalls.SEQUENCE_FUNCTIONS.contains(name.name());
        catalog.functions(name.name()).forEach(this::note);
    }

    private void note(PgFunction function) {
        if (function.schema().equals(Placements.INTERNAL_SCHEMA)) {
            effects = function.volatility() == Volatility.VOLATILE ? effects.and(EffectFinder.WRITES) : effects;
        } else if (!function.isBuiltIn() || function.volatility() != Volatility.IMMUTABLE) {
            confined &= runsAtHome(footprints.of(function))
                    && function.argumentTypes().stream()
                            .filter(type -> !Catalog.isBuiltInOid(type))
                            .allMatch(type -> runsAtHome(footprints.ofDomain(catalog.type(type))));
            effects = effects.and(finder.calling(function));
        }
    }
}
