package dev.neki.planner.route;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Division;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.Step;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds and remembers the {@link Locality} of one statement's subtrees, bottom-up. Not thread-safe. */
public final class Localities {
    private final Placements placements;
    private final boolean inTransaction;
    private final Hosts shards;
    private final SpreadRules spreading;
    private final TenantKeys tenants;
    private final ShardPruning pruning;
    private InterpretedCalls interpreted;
    private final IdentityHashMap<Rel, Locality> known = new IdentityHashMap<>();
    private final Map<Integer, Cte> ctes = new HashMap<>();
    private final Map<Integer, Locality> cteLocalities = new HashMap<>();
    private final Set<Column> partialResults = new HashSet<>();

    private final Set<Rel.Input> lateInputs = new HashSet<>();
    private final Set<Rel> inRouter = new HashSet<>();
    private final Map<Integer, DividedInput> dividedInputs = new HashMap<>();
    private final Map<Integer, ShardSelector.ByGlobalKey> locatedInputs = new HashMap<>();
    private final Set<Column> mergedResults = new HashSet<>();
    private final Set<Scalar> perShardCounts = Collections.newSetFromMap(new IdentityHashMap<>());

    public Localities(Placements placements, Footprints footprints, TenantKeys tenants, boolean inTransaction) {
        this.tenants = tenants;
        this.pruning = new ShardPruning(placements.catalog(), tenants);
        this.inTransaction = inTransaction;
        this.placements = placements;
        this.shards = new Hosts(placements, footprints);
        this.interpreted = new InterpretedCalls(placements, footprints, InterpretedCalls.Level.NONE);
        this.spreading = new SpreadRules(placements, pruning, this::of, partialResults);
    }

    /** Returns where the subtree can run. A scan of a CTE can run only where its WITH has been seen to. */
    public Locality of(Rel rel) {
        if (rel instanceof Rel.CteScan scan) {
            return cteScan(scan);
        }
        Locality locality = known.get(rel);
        if (locality == null) {
            locality = readsTablesLate(rel)
                            || rel instanceof RouterRel
                            || (rel instanceof Rel.Input && inRouter.contains(rel))
                            || interpreted.areForcedIn(rel)
                    ? Locality.on(List.of())
                    : find(rel);
            known.put(rel, locality);
        }
        return locality;
    }

    /** Returns the calls that the router runs itself. */
    public InterpretedCalls interpreted() {
        return interpreted;
    }

    /** Changes which calls those are, for the subtrees that are planned from now on. */
    public void interpret(InterpretedCalls.Level level) {
        if (level != interpreted.level()
                && Collections.max(List.of(level, interpreted.level())).compareTo(InterpretedCalls.Level.VOLATILE)
                        >= 0) {
            known.clear();
        }
        interpreted = new InterpretedCalls(placements, interpreted.footprints(), level);
    }

    /** Has calls of sequence functions count among them, until the level changes. */
    public void interpretSequenceCalls() {
        interpreted = new InterpretedCalls(placements, interpreted.footprints(), interpreted.level(), true);
    }

    /** Whether one route gives the subtree's rows. */
    public boolean isRoutable(Rel rel) {
        return of(rel).isRoutable();
    }

    /** Returns the shards of a routable subtree. One that reads no table of the user's runs where the client's OIDs hold. */
    public ShardSelector shardsOf(Rel rel) {
        Locality locality = of(rel);
        return readsTables(rel)
                ? locality.shards()
                : ShardSelector.of(locality.wholeOn().getFirst());
    }

    /** Declares that an aggregate or a window function with this result is partial: each shard may compute it over its own rows. */
    public void markPartial(Column result) {
        partialResults.add(result);
    }

    /** Declares that an aggregate with this result merges partial results, which no shard can. */
    public void markMerged(Column result) {
        mergedResults.add(result);
    }

    /** Whether the column is the result of a partial aggregate. */
    public boolean isPartial(Column result) {
        return partialResults.contains(result);
    }

    /** Declares that no route may read tables with this input, which comes too late for the route's snapshot. */
    public void markLate(Rel.Input input) {
        lateInputs.add(input);
    }

    /** Takes that back for all inputs, once the statement holds a snapshot. */
    public void forgetLate() {
        if (!lateInputs.isEmpty()) {
            lateInputs.clear();
            known.clear();
        }
    }

    /** Declares that the router has this input's rows and computes them on demand, so that no route may ask for them all. */
    public Rel.Input markInRouter(Rel.Input input) {
        inRouter.add(input);
        return input;
    }

    /** Whether the subtree reads a table of the user's. */
    public boolean readsTables(Rel rel) {
        return Trees.scans(rel).stream()
                .anyMatch(scan -> !Catalog.isBuiltInOid(scan.table().oid()));
    }

    /** Whether this node calls a built-in that may write, take an advisory lock or change the session. */
    public boolean leavesTrace(Scalar node) {
        return node instanceof Scalar.Call call && interpreted.footprints().leavesTrace(call.function());
    }

    /** Declares that each shard may apply a LIMIT with this very count to its own rows, however the node is rebuilt. */
    public void markPerShard(Scalar count) {
        perShardCounts.add(count);
    }

    /**
     * Declares that each row of an input goes only to the shard of the key that it has.
     *
     * @param pin that of a query which reads columns of the input, and names for each part of the key one of those
     * @return false, and declares nothing, if the router cannot hash those columns
     */
    public boolean markDivided(Rel.Input input, Partitioning pin) {
        Optional<DividedInput> divided = DividedInput.of(input, pin, placements.catalog());
        divided.ifPresent(found -> dividedInputs.put(input.id(), found));
        return divided.isPresent();
    }

    /** Declares that only some shards have anything to give for a row of an input, if a global index can tell which. */
    public void markLocated(Rel.Input input, Rel queryForRow) {
        Map<Column, Scalar> fields = new HashMap<>();
        for (Column column : input.outputs()) {
            fields.put(column, new Scalar.Parameter(Step.Fetch.FIRST_FIELD + fields.size(), column.type()));
        }
        if (of(Trees.substitute(queryForRow, fields)).reach() instanceof ShardSelector.ByGlobalKey byKey) {
            locatedInputs.put(input.id(), byKey);
        }
    }

    /** Returns that index with the key of a row, as {@link Step.Fetch#located} has it. */
    public Optional<ShardSelector.ByGlobalKey> located(Rel.Input input) {
        return Optional.ofNullable(locatedInputs.get(input.id()));
    }

    /** Returns how an input's rows are divided among the shards; nothing if each shard gets them all. */
    public Optional<Division> division(Rel.Input input) {
        return Optional.ofNullable(dividedInputs.get(input.id())).map(DividedInput::division);
    }

    /** Declares that each shard may apply this very node, such as a LIMIT, to its own part of {@code rows}. */
    public Rel markPerShard(Rel node, Rel rows) {
        known.put(node, of(rows));
        return node;
    }

    private boolean readsTablesLate(Rel rel) {
        return !lateInputs.isEmpty() && isLate(rel) && readsTables(rel);
    }

    private boolean isLate(Rel rel) {
        return (rel instanceof Rel.Input input && lateInputs.contains(input))
                || rel.inputs().stream().anyMatch(this::isLate)
                || rel.scalars().stream().anyMatch(this::isLate);
    }

    private boolean isLate(Scalar scalar) {
        return Scalars.any(scalar, part -> part instanceof Subquery subquery && isLate(subquery.query()));
    }

    private Locality find(Rel rel) {
        return switch (rel) {
            case Modification write -> Locality.on(List.of());
            case Rel.Scan scan -> scan.isForeign() ? Locality.on(List.of()) : scan(scan);
            case Rel.ViewScan view -> view(view);
            case Rel.With with -> with(with);
            case Rel.Limit limit
            when limit.isFastStart() || perShardCounts.contains(limit.count()) -> of(unsorted(limit.input()));
            case Rel.Input input
            when dividedInputs.containsKey(input.id()) ->
                Objects.requireNonNull(dividedInputs.get(input.id())).locality(shards.all());
            case Rel.Aggregate aggregate
            when aggregate.aggregates().stream().anyMatch(call -> mergedResults.contains(call.column())) ->
                Locality.on(List.of());
            default -> spreading.apply(rel, gathered(rel));
        };
    }

    private static Rel unsorted(Rel rel) {
        return switch (rel) {
            case Rel.Lock lock when lock.input() instanceof Rel.Sort sort -> lock.withInputs(sort.inputs());
            case Rel.Sort sort -> sort.input();
            default -> rel;
        };
    }

    /** A shard that reads a view by name uses its own clock, which will not do beside other shards or statements. */
    private Locality view(Rel.ViewScan view) {
        Locality rows = of(view.definition());
        boolean sharesTime = inTransaction || rows.wholeOn().isEmpty();
        return (sharesTime && RouterCalls.readsClock(view.definition())) || RouterCalls.readsSession(view.definition())
                ? Locality.on(List.of())
                : rows;
    }

    private Locality scan(Rel.Scan scan) {
        TablePlacement table = placement(scan);
        Locality own = gathered(scan);
        if (!(table.placement() instanceof Placement.Sharded sharded)) {
            return new Locality(
                    Hosts.among(own.hosts(), table.shards()), own.reach(), null, null, scan.sample() == null);
        }
        List<KeyPart> key = new ArrayList<>();
        for (TablePlacement.KeyColumn part : table.key()) {
            Set<Column> columns = scan.columns().stream()
                    .filter(column -> column.number() == part.column().number())
                    .map(TableColumn::column)
                    .collect(Collectors.toSet());
            key.add(new KeyPart(
                    part.type(), columns, Set.of(), Set.of(), part.column().notNull()));
        }
        ShardSelector all = new ShardSelector.Fixed(sharded.shards());
        // A sample's size may come from a subquery, which each shard would answer differently.
        Partitioning spread = own.reach() == null && own.hosts().containsAll(sharded.shards())
                ? new Partitioning(sharded, key)
                : null;
        Scalar policy = tenants.policyOfRead(scan);
        ShardSelector reach = policy.equals(Scalar.TRUE) ? all : pruning.prune(new Partitioning(sharded, key), policy);
        return new Locality(own.hosts(), reach, spread, null, scan.sample() == null);
    }

    /** Returns those of the shards that may hold rows of a write's target which the role's policies let the command change. */
    public ShardSelector allowedByPolicies(ShardSelector shards, Rel.Scan target, Policy.Command command) {
        Partitioning rows = of(target).spread();
        Scalar policy = rows == null ? Scalar.TRUE : tenants.policy(target, command);
        return rows == null || policy.equals(Scalar.TRUE)
                ? shards
                : Selectors.intersection(shards, pruning.prune(rows, policy));
    }

    private TablePlacement placement(Rel.Scan scan) {
        Relation table = placements.catalog().relation(scan.table().oid());
        return scan.only() ? placements.of(table) : placements.ofHierarchy(table);
    }

    private Locality with(Rel.With with) {
        for (Cte cte : with.ctes()) {
            ctes.put(cte.id(), cte);
            cteLocalities.put(cte.id(), Locality.on(shards.all()));
            Locality query = of(cte.query());
            if (cte.query() instanceof Modification) {
                return query;
            }
            cteLocalities.put(
                    cte.id(),
                    cte.recursive()
                            ? new Locality(query.hosts(), query.reach(), null, null, query.repeatable())
                            : query);
        }
        return of(with.body());
    }

    private Locality cteScan(Rel.CteScan scan) {
        Cte cte = ctes.get(scan.cte());
        Locality query = cteLocalities.get(scan.cte());
        if (cte == null || query == null) {
            return Locality.on(List.of());
        }
        Map<Column, Column> sources = new HashMap<>();
        for (int index = 0; index < cte.columns().size(); index++) {
            sources.put(scan.outputs().get(index), cte.columns().get(index));
        }
        Partitioning spread = query.spread() == null ? null : query.spread().map(part -> part.renamed(sources));
        return new Locality(query.hosts(), query.reach(), spread, query.pin(), query.repeatable());
    }

    /** Returns the locality of a node that needs all rows of its inputs and subqueries in one place. */
    private Locality gathered(Rel rel) {
        List<Locality> parts = new ArrayList<>();
        rel.inputs().forEach(input -> parts.add(of(input)));
        boolean repeatable =
                !(rel instanceof Rel.Limit limit) || limit.isBarrier() || limit.input() instanceof Rel.Sort;
        List<ShardId> hosts =
                shards.of(rel, parts.size() == 1 ? parts.getFirst().spread() : null);
        for (Scalar scalar : rel.scalars()) {
            if (!(scalar instanceof Column)) {
                SpreadRules.subqueries(scalar).forEach(subquery -> parts.add(of(subquery.query())));
                repeatable &= !Scalars.isVolatile(scalar);
            }
        }
        List<ShardSelector> reaches = new ArrayList<>();
        for (Locality part : parts) {
            hosts = Hosts.among(hosts, part.hosts());
            repeatable &= part.repeatable();
            if (part.reach() != null) {
                reaches.add(part.reach());
            }
        }
        return new Locality(
                hosts, reaches.isEmpty() ? null : Selectors.union(reaches), null, pin(rel, parts, hosts), repeatable);
    }

    /** Returns the outer key that all parts with sharded rows are pinned to, if there is one. */
    private static @Nullable Partitioning pin(Rel rel, List<Locality> parts, List<ShardId> hosts) {
        Partitioning pin = null;
        for (Locality part : parts) {
            Partitioning next = part.pin();
            if (part.reach() == null) {
                continue;
            }
            if (next == null || (pin != null && !pin.linesUp(next, (first, second) -> true))) {
                return null;
            }
            pin = pin == null ? next : pin.zip(next, (first, second) -> keepOuter(first, second.outer(), true));
        }
        if (pin == null || !hosts.containsAll(pin.placement().shards())) {
            return null;
        }
        Set<Column> local = new HashSet<>();
        rel.inputs().forEach(input -> local.addAll(input.outputs()));
        pin = pin.map(part -> keepOuter(part, local, false));
        return pin.isPinned() ? pin : null;
    }

    private static KeyPart keepOuter(KeyPart part, Set<Column> columns, boolean among) {
        return part.withOuter(part.outer().stream()
                .filter(column -> columns.contains(column) == among)
                .collect(Collectors.toSet()));
    }
}
