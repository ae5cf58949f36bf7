package dev.neki.planner.write;

import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TextCasts;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.write.KeySchedule;
import dev.neki.planner.read.PlanContext;
import dev.neki.planner.read.ReadPlanner;
import dev.neki.planner.read.SystemColumns;
import dev.neki.planner.rewrite.GateCommonTables;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.planner.route.InterpretedCalls;
import dev.neki.planner.route.Localities;
import dev.neki.planner.route.Locality;
import dev.neki.planner.route.RouterCalls;
import dev.neki.planner.route.ShardOids;
import dev.neki.planner.sql.SqlWriter;
import dev.neki.planner.translate.RouterTypes;
import dev.neki.planner.typing.Expressions;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What planning one write needs from the binder and from the planning of reads. Not thread-safe. */
final class WriteContext {
    private final PlanContext plan;
    private final ReadPlanner reads;
    private final Binder binder;
    private final WriteLevel level;
    private final KeySchedule keys;
    private final Set<Relation> upserted = new HashSet<>();
    private final Set<Relation> written = new HashSet<>();

    private final Map<List<Integer>, Scalar> defaults = new HashMap<>();
    private final Set<Integer> sentAsText = new HashSet<>();

    WriteContext(PlanContext plan) {
        this(plan, WriteLevel.BATCHED, KeySchedule.USUAL);
    }

    private WriteContext(PlanContext plan, WriteLevel level, KeySchedule keys) {
        this.keys = keys;
        this.plan = plan;
        this.level = level;
        this.reads = new ReadPlanner(plan);
        PlanOptions options = plan.options();
        this.binder = new Binder(
                plan.catalog(), plan.catalog().searchPath(options.searchPath(), options.role()), options.role());
    }

    /** Returns a new context for the same statement at a level above the first, where it shares its time with its triggers. */
    WriteContext at(WriteLevel higher, BoundStatement statement) {
        WriteContext context = new WriteContext(
                new PlanContext(
                        placements(), footprintsAt(higher), plan.options().withinTransaction(), statement),
                higher,
                new KeyScheduler(this, WriteOrder.of(statement.root())).plan(higher));
        WriteOrder.of(statement.root()).stream()
                .filter(write -> ConflictUpdatePlanner.splits(context, write))
                .forEach(write -> context.upserted.add(
                        catalog().root(target(write.target()).relation())));
        return context;
    }

    WriteLevel level() {
        return level;
    }

    KeySchedule keys() {
        return keys;
    }

    /** Whether the router checks, at the statement's end, a foreign key that the shards usually check themselves. */
    boolean postpones(ForeignKey key) {
        return keys.postponed().contains(key.oid());
    }

    /** Whether the router must know which of a table's rows the statement has stored, since DO UPDATE may not affect those. */
    boolean notesAddresses(Relation table) {
        return upserted.contains(catalog().root(table)) && may("SELECT", table);
    }

    boolean isRowByRow() {
        return level == WriteLevel.ROW_BY_ROW;
    }

    PlanOptions.ForcedWrite forced() {
        return plan.options().forcedWrite();
    }

    /** Whether the router runs this trigger of a table that the statement names. */
    boolean diverts(Trigger trigger) {
        return level.diverts(trigger, catalog());
    }

    /** Returns the footprints of what is left to the shards at a level. */
    Footprints footprintsAt(WriteLevel other) {
        return footprints().diverting(trigger -> other.diverts(trigger, catalog()));
    }

    /** Takes note that whatever is planned from now on runs after the statement has begun to change a table. */
    void noteWritten(Relation table) {
        written.add(table);
    }

    boolean hasWritten(Relation table) {
        return written.contains(table);
    }

    /** Whether code may use a table that the statement has begun to change. */
    boolean seesWrites(Footprint code) {
        return !written.isEmpty() && OwnWrites.uses(code, written);
    }

    /** Whether a node calls a STABLE or IMMUTABLE function which, run by a shard, would see the statement's own writes. */
    boolean needsSnapshotOfStart(Scalar node) {
        return !written.isEmpty()
                && Scalars.functions(node).stream()
                        .anyMatch(function ->
                                function.volatility() != Volatility.VOLATILE && seesWrites(footprintOf(function)));
    }

    /** Whether any node of a tree does. */
    boolean needsSnapshotOfStart(Rel tree) {
        return !written.isEmpty() && Trees.any(tree, this::needsSnapshotOfStart);
    }

    /** Returns what one of the users' functions does, and nothing for a built-in one. */
    Footprint footprintOf(FunctionRef function) {
        return function.isBuiltIn() || function.oid() == 0
                ? Footprint.NONE
                : footprints().of(catalog().function(function.oid()));
    }

    Catalog catalog() {
        return plan.catalog();
    }

    Placements placements() {
        return plan.placements();
    }

    Ids ids() {
        return plan.ids();
    }

    Expressions expressions() {
        return plan.expressions();
    }

    Binder binder() {
        return binder;
    }

    BoundFootprints boundFootprints() {
        return new BoundFootprints(catalog(), footprints());
    }

    Footprints footprints() {
        return plan.workspace().footprints();
    }

    /** Whether each of these shards has all that the code uses. */
    boolean runsOnEach(Footprint code, List<ShardId> shards) {
        return code.hosts(placements(), shards).equals(shards);
    }

    /** Whether every shard of a table can evaluate an expression from one row, with no help from the router. */
    boolean isLocalTo(WriteTarget target, Scalar value) {
        return !Scalars.hasSubquery(value)
                && !Scalars.any(value, RouterCalls::usesSequence)
                && !Scalars.any(value, this::needsSnapshotOfStart)
                && runsOnEach(boundFootprints().of(value), target.placement().shards())
                && !Scalars.any(value, part -> isCentral(part, target))
                && !needsClientsOids(target, value);
    }

    /** Whether an expression turns names into OIDs or back, and the table has a shard whose OIDs clients do not know. */
    boolean needsClientsOids(WriteTarget target, Scalar value) {
        return ShardOids.converts(value, catalog())
                && !target.placement()
                        .shards()
                        .equals(List.of(placements().topology().authoritativeShard()));
    }

    /** Some built-ins, such as those for large objects and advisory locks, are right only on the authoritative shard. */
    private boolean isCentral(Scalar node, WriteTarget target) {
        if (!(node instanceof Scalar.Call call) || call.function().volatility() == Volatility.IMMUTABLE) {
            return false;
        }
        Scalar bare = call.map(argument -> Scalar.Constant.of(null, argument.type()));
        Rel alone = new Rel.Project(Rel.Values.ONE_ROW, List.of(ids().assign("value", bare)));
        return !reads.locality(alone).hosts().containsAll(target.placement().shards());
    }

    /** Whether the role holds a privilege on all of the table. */
    boolean may(String privilege, Relation table) {
        return catalog().hasPrivilege(binder.role(), table, privilege);
    }

    /** Whether the role may read all of the table, and no policy hides rows from it. */
    boolean seesAllRows(Relation table) {
        return may("SELECT", table) && !catalog().isBoundByPolicies(binder.role(), table);
    }

    /** Whether the role holds a privilege on the table, or on any of its columns. */
    boolean mayOnSomeColumn(String privilege, Relation table) {
        return catalog().hasPrivilegeOnSomeColumn(binder.role(), table, privilege);
    }

    /** Whether the statement must get {@code now()} from the router even if it runs on a single shard. */
    boolean sharesTime() {
        return plan.options().sharesTime(placements().topology());
    }

    /** Returns those of {@link #firing} that the shards run. */
    Stream<Trigger> firingOnShards(Relation table, Set<Footprints.Event> events) {
        return firing(table, events).filter(trigger -> !diverts(trigger));
    }

    /** Returns the triggers that such changes of a table fire, on its partitions and inheritance children too. */
    Stream<Trigger> firing(Relation table, Set<Footprints.Event> events) {
        return catalog().withDescendants(table).stream().flatMap(part -> Footprints.firing(table, part, events));
    }

    WriteTarget target(Rel.Scan scan) {
        Relation relation = catalog().relation(scan.table().oid());
        return new WriteTarget(scan, relation, placements().of(relation));
    }

    Scalar defaultOf(WriteTarget target, Attribute column) {
        return defaults.computeIfAbsent(
                List.of(target.relation().oid(), column.number()),
                absent -> binder.defaultOf(target.relation(), column, ids()));
    }

    /** Returns a statement with its common tables {@link GateCommonTables gated}. */
    Rel gated(Rel root) {
        return root instanceof Rel.With with ? new GateCommonTables(plan.workspace()).gate(with) : root;
    }

    /** Returns a statement in which each table that it reads has the {@code tableoid} that clients know. */
    Rel withKnownTableOids(Rel root) {
        return new SystemColumns(plan).translateTableOids(root);
    }

    Localities localities() {
        return plan.workspace().localities();
    }

    Locality locality(Rel query) {
        return reads.locality(reads.simplify(query));
    }

    Effects effects(Rel root) {
        return WriteTrees.find(root, Modification.class).stream()
                .map(write -> new Triggers(this, write).unseenEffects())
                .reduce(reads.effects(root), Effects::and);
    }

    Operator operator(Rel query, List<Column> outputs) {
        boolean seesWrites = needsSnapshotOfStart(query);
        return reads.operator(
                query, outputs, seesWrites ? InterpretedCalls.Level.ALL : InterpretedCalls.Level.AS_NEEDED);
    }

    /** Returns a statement's effects once its stages are planned. The functions that the router runs have their own. */
    Effects effectsOfStages(Rel root, Effects whole) {
        if (reads.routineNeeds().isEmpty()) {
            return whole;
        }
        InterpretedCalls interpreted =
                new InterpretedCalls(placements(), footprints(), InterpretedCalls.Level.AS_NEEDED);
        Rel rest = Trees.rewrite(
                root, node -> interpreted.of(node).isPresent() ? Scalar.Constant.of(null, node.type()) : node);
        Effects own = effects(rest).and(reads.effectsBesideRoutines());
        return new Effects(
                true,
                whole.locksRows(),
                whole.changesSession(),
                whole.tables(),
                whole.maintenance(),
                own.needs(),
                whole.watched());
    }

    Route route(Rel root, List<Column> outputs, ShardSelector shards) {
        return route(root, outputs, List.of(), shards);
    }

    Route route(Rel root, List<Column> outputs, List<String> names, ShardSelector shards) {
        return plan.route(root, outputs, names, shards);
    }

    boolean canSend(SqlType type) {
        return new RouterTypes(catalog()).canSend(type);
    }

    /** Casts a value to its domain's base type, which allows NULL and is what the shard key hashes. */
    Scalar withoutDomain(Scalar value) {
        SqlType type = value.type();
        int base = type.isInferred() ? catalog().baseType(type.oid()).oid() : type.oid();
        return base == type.oid()
                ? value
                : expressions().cast(value, SqlType.of(base).withCollation(type.collation()));
    }

    /** Returns a value as the router keeps it: as it is, or as text if its binary form would not do on another shard. */
    Scalar toWire(Scalar value) {
        if (!canSend(value.type())) {
            throw new RefusalException(
                    "this write would move a value between shards that has no named type",
                    "Cast the value to a named type.");
        }
        if (!new SqlWriter(catalog()).travelsAsText(value.type())) {
            return value;
        }
        sentAsText.add(value.type().oid());
        return asText(value);
    }

    /** Returns a value's text, which no user's cast has made. */
    Scalar asText(Scalar value) {
        return new TextCasts(catalog()).hasOwnToText(value.type().oid())
                ? printed(value)
                : expressions().cast(value, SqlType.TEXT);
    }

    /** Returns the text that its type's output function makes of a value. */
    static Scalar printed(Scalar value) {
        return new Scalar.Opaque(new Template(TextCasts.PRINT, List.of(value)), SqlType.TEXT, Volatility.STABLE);
    }

    private Scalar parsed(Scalar text, SqlType type) {
        List<String> call = TextCasts.parse(new TypeNames(catalog()).name(type.oid(), type.modifier()));
        return new Scalar.Opaque(new Template(call, List.of(text)), type, Volatility.STABLE);
    }

    Rel.Project toWire(Rel query, List<Column> columns) {
        return new Rel.Project(
                query,
                columns.stream()
                        .map(column -> ids().assign(column.name(), toWire(column)))
                        .toList());
    }

    /** Undoes {@link #toWire(Scalar)}. */
    Scalar fromWire(Scalar field, SqlType type) {
        if (field.type().equals(type)) {
            return field;
        }
        Scalar value = new TextCasts(catalog()).hasOwnFromText(type.oid())
                ? parsed(field, type)
                : expressions().cast(field, type);
        return type.collation() == 0 || type.collation() == SqlType.DEFAULT_COLLATION
                ? value
                : new Scalar.Collate(value, type);
    }

    /** Returns the types that {@link #toWire(Scalar)} has turned into text. */
    Set<Integer> sentAsText() {
        return sentAsText;
    }
}
