package dev.neki.planner.write;

import dev.neki.parser.ast.Expression;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bind.RuleRefusals;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.clock.StoredClock;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.write.CopyPlan;
import dev.neki.planner.plan.write.CopyPlan.Fill;
import dev.neki.planner.read.PlanContext;
import dev.neki.planner.route.RouterCalls;
import dev.neki.planner.route.ShardOids;
import dev.neki.topology.KeyType;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plans one COPY FROM. It is refused where an INSERT of the same rows would be. */
public final class CopyPlanner {
    private final WriteContext context;
    private final Catalog catalog;
    private final WriteTarget target;
    private final Modification.Insert insert;
    private final boolean onlyAuthoritative;

    public CopyPlanner(Placements placements, PlanOptions options, Relation table) {
        this.catalog = placements.catalog();
        List<String> path = catalog.searchPath(options.searchPath(), options.role());
        Ids ids = new Ids();
        Rel.Scan scan = new Binder(catalog, path, options.role()).scan(table, ids);
        this.insert = new Modification.Insert(
                scan,
                List.of(),
                Rel.Values.ONE_ROW,
                List.of(),
                Modification.Overriding.NONE,
                null,
                Modification.Returning.NONE);
        this.context = new WriteContext(new PlanContext(
                placements,
                // COPY fires no rules.
                new Footprints(placements, path, options.role()).withoutRulesOf(table),
                options,
                new BoundStatement(insert, List.of(), List.of(), List.of(), ids)));
        this.target = context.target(scan);
        this.onlyAuthoritative =
                target.placement().shards().equals(List.of(placements.topology().authoritativeShard()));
    }

    /**
     * Returns the plan.
     *
     * @param marksDefaults whether the statement has the DEFAULT option
     */
    public CopyPlan plan(List<Attribute> given, boolean marksDefaults, @Nullable Expression where) {
        new Triggers(context, insert).check(false);
        new WriteChecks(context, target).check(insert);
        if (!runsOnShards(where)) {
            throw new IllegalArgumentException("the condition of this COPY needs an INSERT");
        }
        boolean ownClock = hasOwnClock();
        Expression condition = where == null ? null : forShards(where);
        List<Attribute> defaulted = target.relation().columns().stream()
                .filter(column -> marksDefaults || !given.contains(column))
                .toList();
        List<Attribute> needed = defaulted.stream().filter(this::isNeeded).toList();
        new StageRights(context, target)
                .checkFilled(needed.stream()
                        .filter(column -> !given.contains(column))
                        .toList());
        return new CopyPlan(
                target.relation(),
                target.placement(),
                given,
                needed.stream()
                        .filter(column -> !given.contains(column))
                        .map(this::fill)
                        .toList(),
                needed.stream()
                        .filter(column -> given.contains(column)
                                && catalog.defaultSql(target.relation(), column).isPresent())
                        .map(this::fill)
                        .toList(),
                given.stream()
                        .filter(column ->
                                !ownClock && catalog.baseType(column.type()).category() == 'D')
                        .toList(),
                condition,
                isDivisible(),
                effects(
                        defaulted.stream()
                                .filter(column -> !needed.contains(column))
                                .toList(),
                        condition,
                        ownClock));
    }

    /** Whether the router must run any of the triggers or test the condition, so that the rows have to be inserted and not copied. */
    public boolean needsInsert(@Nullable Expression where) {
        WriteLevels levels = new WriteLevels(context, List.of(insert));
        boolean needed = !catalog.isBoundByPolicies(context.binder().role(), target.relation())
                && (levels.ofStoredCode() != WriteLevel.BATCHED
                        || !runsOnShards(where)
                        || mayBeGivenOids()
                        || (target.placement().shards().size() > 1 && levels.ofSeveralShards() != WriteLevel.BATCHED)
                        || new RekeyedRows(context, target).mayResultFrom(insert));
        if (needed && !target.relation().rules(Rule.Event.INSERT).isEmpty()) {
            throw RuleRefusals.shardsWouldApply(target.relation());
        }
        return needed;
    }

    /** A {@code regclass} may come as a number, which only the authoritative shard can read. */
    private boolean mayBeGivenOids() {
        return !onlyAuthoritative && ShardOids.areStoredIn(target.relation(), catalog);
    }

    /** Whether each shard can test its rows, and all copies of a reference table would keep the same ones. */
    private boolean runsOnShards(@Nullable Expression where) {
        if (where == null) {
            return true;
        }
        Footprint code = context.footprints().ofSyntax(forShards(where));
        return context.runsOnEach(code, target.placement().shards())
                && !(target.isReference() && (code.mayDifferBetweenCopies() || code.has(Footprint.Trait.CLOCK)));
    }

    private Expression forShards(Expression where) {
        return hasOwnClock() ? where : (Expression) StoredClock.adaptTree(where);
    }

    private boolean hasOwnClock() {
        return onlyAuthoritative && !context.sharesTime();
    }

    private Effects effects(List<Attribute> leftToShards, @Nullable Expression where, boolean ownClock) {
        Footprint code = context.boundFootprints().of(insert);
        boolean callsSequence = false;
        for (Attribute column : leftToShards) {
            Scalar value = context.defaultOf(target, column);
            code = code.and(context.boundFootprints().of(value));
            callsSequence |= Scalars.any(value, RouterCalls::usesSequence);
        }
        code = where == null ? code : code.and(context.footprints().ofSyntax(where));
        Set<Requirement> needs = code.requirements(context.placements());
        if (callsSequence) {
            needs.add(Requirement.SEQUENCE_CALLS_ON_SHARD);
        }
        if (ownClock) {
            needs.retainAll(Set.of(
                    Requirement.SEQUENCE_CALLS_ON_SHARD,
                    Requirement.CURRVAL_ON_SHARD,
                    Requirement.SETVAL_ON_SHARD,
                    Requirement.OWN_BACKEND,
                    Requirement.SENDER));
        } else {
            needs.add(Requirement.TIME);
        }
        return new Effects(true, false, code.mayChangeSession(), Set.of()).needing(needs);
    }

    private boolean isNeeded(Attribute column) {
        if (!new Defaults(context, target, !onlyAuthoritative).isNeeded(column)) {
            return false;
        }
        Scalar value = context.defaultOf(target, column);
        return !onlyAuthoritative
                || context.sharesTime()
                || !context.isLocalTo(target, value)
                || Scalars.any(value, RouterCalls::readsSession);
    }

    private Fill fill(Attribute column) {
        int type = catalog.baseType(column.type()).oid();
        Scalar value = context.defaultOf(target, column);
        if (KeyType.ofOid(type).filter(KeyType::isInteger).isPresent()
                && withoutCasts(value) instanceof Scalar.Call call
                && RouterCalls.usesSequence(call)
                && call.function().is("nextval")
                && call.arguments().getFirst() instanceof Scalar.Constant name
                && name.text() != null) {
            return new Fill.NextValue(column, name.text());
        }
        // The type's modifier and its domain's checks are left to the shard, which applies them as an assignment does.
        String sql = "CAST((%s) AS %s)"
                .formatted(
                        catalog.defaultSql(target.relation(), column).orElse("NULL"),
                        new TypeNames(catalog).name(type));
        return Scalars.isVolatile(value) ? new Fill.EachRow(column, sql) : new Fill.Once(column, sql);
    }

    private Scalar withoutCasts(Scalar value) {
        return value instanceof Scalar.Cast cast
                        && KeyType.ofOid(catalog.baseType(cast.type().oid()).oid())
                                .filter(KeyType::isInteger)
                                .isPresent()
                ? withoutCasts(cast.value())
                : value;
    }

    /**
     * Whether a shard may get its rows in several COPY statements. It may not if something happens once for each
     * statement or at its end: a statement trigger, an AFTER trigger, or the check of a self-referencing foreign key.
     */
    private boolean isDivisible() {
        List<Relation> family = catalog.withDescendants(catalog.root(target.relation()));
        return family.stream()
                        .flatMap(table -> table.triggers().stream())
                        .noneMatch(trigger -> trigger.onInsert()
                                && (!trigger.forEachRow() || trigger.timing() == Trigger.Timing.AFTER))
                && family.stream()
                        .flatMap(table -> catalog.foreignKeysTo(table).stream())
                        .noneMatch(key -> family.contains(catalog.relation(key.relation())));
    }
}
