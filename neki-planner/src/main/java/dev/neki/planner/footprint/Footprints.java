package dev.neki.planner.footprint;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.clock.NowLiteral;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.topology.ShardId;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds {@link Footprint}s for one session's search path and role. Those of stored code are remembered with the catalog snapshot. Thread-safe. */
public final class Footprints {
    private static final Set<String> CONTEXT_SETTINGS = Set.of("search_path", "role", "session_authorization");

    private final Placements placements;
    private final Catalog catalog;
    private final List<String> searchPath;
    private final String role;
    private final Predicate<Trigger> diverted;
    private final @Nullable Relation rewritten;
    private final Memo memo;

    /** The kinds of change to a table. */
    public enum Event {
        INSERT,
        UPDATE,
        DELETE,
        TRUNCATE
    }

    /** Takes the search path as {@link Catalog#searchPath} returns it. */
    public Footprints(Placements placements, List<String> searchPath, String role) {
        this(placements, searchPath, role, trigger -> false, null);
    }

    private Footprints(
            Placements placements,
            List<String> searchPath,
            String role,
            Predicate<Trigger> diverted,
            @Nullable Relation rewritten) {
        this.diverted = diverted;
        this.rewritten = rewritten;
        this.placements = placements;
        this.catalog = placements.catalog();
        this.searchPath = searchPath;
        this.role = role;
        this.memo = Memo.of(placements, searchPath, role);
    }

    /** Returns what a call of the function does, in all that it calls. */
    public Footprint of(PgFunction function) {
        return of(new Callee.Resolved(function.oid()));
    }

    /** Whether a call could tell its isolation level: by asking, or in a volatile routine, whose statements each take a snapshot. */
    public boolean seesIsolation(PgFunction function) {
        return memo.get(List.of("isolation", function.oid()), Boolean.class, () -> {
            Exploration exploration = new Exploration(false);
            Footprint code =
                    explore(reach -> reach.routines().function(function), Caller.of(searchPath, role), exploration);
            return exploration.seesIsolation() || code.has(Footprint.Trait.UNREADABLE) || wanders(code);
        });
    }

    /**
     * A function that every shard can run for its own shard keys.
     *
     * @param input which of the inputs is the key, from 0
     * @param table a table that is sharded by it
     */
    public record Keyed(int input, Relation table) {}

    /** Finds the input, if there is one, by which alone the function uses sharded tables. */
    public Optional<Keyed> keyed(PgFunction function) {
        return memo.get(List.of("keyed", function.oid()), KeyedInput.class, () -> new KeyedInput(findKeyed(function)))
                .keyed();
    }

    private record KeyedInput(Optional<Keyed> keyed) {}

    /** Returns what a statement does as a whole when one shard runs it as it is, as DO and CALL are run. */
    public Footprint ofSyntax(Node statement) {
        return ofSyntax(statement, List.of());
    }

    /** Does the same for a statement whose parameters have these types. */
    public Footprint ofSyntax(Node statement, List<Integer> parameterTypes) {
        return explore(reach -> reach.syntax(statement, parameterTypes));
    }

    /**
     * Does the same for a query or a write that the router plans. What its own text asks of the clock, of sequences and of the
     * objects of {@code __neki} is told apart from what stored code does.
     */
    public Footprint ofOwnText(Statement statement, List<Integer> parameterTypes) {
        return explore(reach -> reach.asOwnText().syntax(statement, parameterTypes));
    }

    /** Finds the shard keys by which a statement and all of its code use sharded tables, if some shard can then run it. */
    public Optional<KeyedFootprint> byKeys(Statement statement, List<Integer> parameterTypes) {
        return byKeys(reach -> reach.syntax(statement, parameterTypes));
    }

    /** Finds those keys also where the router would have to take part, as it does to draw from a sequence. */
    public Optional<KeyedFootprint> rowsByKeys(Statement statement, List<Integer> parameterTypes) {
        return byKeys(reach -> reach.syntax(statement, parameterTypes), Footprint::onRows);
    }

    /**
     * Returns what changing a table sets off: its triggers, policies, checks and generated columns, and for a view the
     * write to its tables. The change itself, its defaults and its foreign keys do not count.
     */
    public Footprint ofWrite(Relation table, Set<Event> events) {
        return remembered(
                        List.of("write", table, Set.copyOf(events), leftOut(table)),
                        reach -> reach.tables().consequences(table, events, diverted))
                .and(ofRules(table, events));
    }

    /** Returns the same without the table's policies. */
    public Footprint ofWriteApartFromPolicies(Relation table, Set<Event> events) {
        return remembered(
                        List.of("write without policies", table, Set.copyOf(events), leftOut(table)),
                        reach -> reach.tables().consequencesApartFromPolicies(table, events, diverted))
                .and(ofRules(table, events));
    }

    private Footprint ofRules(Relation table, Set<Event> events) {
        return leavesRules(table, events)
                ? remembered(
                        List.of("rules", table, Set.copyOf(events)),
                        reach -> reach.tables().rules(table, events))
                : Footprint.NONE;
    }

    /** Returns what the policies do that bind such a write. */
    public Footprint ofPolicies(Relation table, Set<Event> events) {
        return remembered(
                List.of("policies", table, Set.copyOf(events)),
                reach -> reach.tables().policies(table, events));
    }

    private List<Trigger> leftOut(Relation table) {
        return catalog.withDescendants(table).stream()
                .flatMap(part -> part.triggers().stream())
                .filter(diverted)
                .toList();
    }

    /** Returns what one trigger of a table does, with its WHEN condition. */
    public Footprint ofTrigger(Relation table, Trigger trigger) {
        return remembered(List.of(table, trigger), reach -> reach.tables().trigger(table, trigger));
    }

    /**
     * Returns the footprints for a statement some of whose own triggers the router runs, so that {@link #ofWrite} leaves
     * those out. The triggers of the writes in stored code still count.
     */
    public Footprints diverting(Predicate<Trigger> triggers) {
        return new Footprints(placements, searchPath, role, triggers, rewritten);
    }

    /** Returns the footprints for a statement to which the router has applied the rules of the relation that it writes. */
    public Footprints withoutRulesOf(Relation relation) {
        return new Footprints(placements, searchPath, role, diverted, relation);
    }

    /** Whether a statement's own write to a relation has rules that its shards apply. */
    public boolean leavesRules(Relation relation, Set<Event> events) {
        return !relation.equals(rewritten) && !rules(relation, events).isEmpty();
    }

    /** Whether the authoritative shard alone cannot do a write to a relation and all that it sets off, its rules included. */
    public boolean needsRouterForRules(Relation relation, Rule.Event event) {
        List<ShardId> home = List.of(placements.topology().authoritativeShard());
        return !relation.rules(event).isEmpty()
                && !(placements.of(relation).shards().equals(home)
                        && ofWrite(relation, Set.of(Event.valueOf(event.name())))
                                .hosts(placements, home)
                                .equals(home));
    }

    /** Returns the rules that such changes of a relation fire. */
    public static List<Rule> rules(Relation relation, Set<Event> events) {
        return relation.rules().stream()
                .filter(rule -> events.contains(Event.valueOf(rule.event().name())))
                .toList();
    }

    /** Returns what each of the users' functions does, and each table's triggers, rules and policies, for any role. */
    public Stream<Footprint> ofStoredCode() {
        Stream<Consumer<Reach>> routines = catalog.userObjects().functions().stream()
                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA))
                .map(function -> reach -> reach.routines().function(function));
        Stream<Consumer<Reach>> tables = catalog.userObjects().relations().stream()
                .filter(table -> table.hasRules()
                        || !table.triggers().isEmpty()
                        || !table.policies().isEmpty())
                .map(table -> reach -> reach.tables().consequences(table, EnumSet.allOf(Event.class)));
        return Stream.concat(routines, tables)
                .map(start -> explore(start, Caller.of(searchPath, null), new Exploration(false)));
    }

    /** Returns what reading a table sets off: the conditions of its row security policies. */
    public Footprint ofScan(Relation table) {
        return remembered(List.of("scan", table), reach -> reach.tables().scan(table));
    }

    /** Returns what locking a table's rows sets off besides: the conditions of its policies for UPDATE. */
    public Footprint ofLock(Relation table, boolean isBehindView) {
        return remembered(
                List.of("lock", table, isBehindView),
                reach -> (isBehindView ? reach.asOwner() : reach).tables().lockPolicies(table));
    }

    /** Whether the router puts its own answer in place of a call of the built-in with this name. */
    public static boolean isAnsweredByRouter(String function) {
        return BuiltInTraits.isAnsweredByRouter(function);
    }

    /** Returns what a domain's checks do when a value is cast to it. */
    public Footprint ofDomain(PgType domain) {
        return of(new Callee.DomainChecks(domain.oid()));
    }

    /**
     * Returns what one node of a bound expression runs, apart from its children: the users' functions, operators, casts and
     * domain checks, and those built-ins for which the planner has no rule of its own, such as {@code query_to_xml}.
     */
    public Footprint ofNode(Scalar node) {
        boolean readsClock = node instanceof Scalar.Constant constant
                && constant.text() != null
                && NowLiteral.mayBeInside(constant.type().oid(), constant.text(), placements.catalog());
        Footprint found = readsClock ? Footprint.of(Footprint.Trait.CLOCK) : Footprint.NONE;
        for (Callee callee : Callee.of(node)) {
            boolean planned = (callee instanceof Callee.Resolved || callee instanceof Callee.AnyFunction)
                    && Scalars.functions(node).stream()
                            .anyMatch(function -> function.isBuiltIn()
                                    && !BuiltInTraits.needsTraits(function.name(), function.volatility()));
            found = planned ? found : found.and(of(callee));
        }
        return found;
    }

    /** Returns what one operator runs besides its expressions, its policies and its triggers. */
    public Footprint ofNode(Rel node) {
        return Callee.of(node).stream().map(this::of).reduce(Footprint.NONE, Footprint::and);
    }

    /** Returns what reading a table or a view does as a whole. */
    public Footprint ofRead(Relation relation) {
        return remembered(List.of("read", relation), reach -> reach.tables().read(relation, false));
    }

    /** Returns what a call of a built-in in a statement's own text asks of its shard, where {@link #ofNode} leaves that out. */
    public Footprint ofOwnCall(FunctionRef function) {
        if (!function.isBuiltIn() || function.volatility() == Volatility.IMMUTABLE) {
            return Footprint.NONE;
        }
        if (BuiltInTraits.looksUpName(function.name()) && placements.catalog().hasTemporaryRelations()) {
            return Footprint.of(Footprint.Trait.AUTHORITATIVE_VALUES);
        }
        if (BuiltInTraits.usesSequence(function.name())) {
            return Footprint.of(Footprint.Trait.SEQUENCES_IN_OWN_TEXT);
        }
        return RouteParameter.SessionValue.FUNCTIONS.contains(function.name())
                        || BuiltInTraits.isAuthoritative(function.name())
                        || leavesTrace(function)
                ? Footprint.of(Footprint.Trait.AUTHORITATIVE_VALUES)
                : Footprint.NONE;
    }

    /** Whether a call of this built-in may write, take an advisory lock or change the session. */
    public boolean leavesTrace(FunctionRef function) {
        return function.isBuiltIn()
                && function.volatility() == Volatility.VOLATILE
                && catalog.functions(function.name()).stream()
                        .map(this::of)
                        .anyMatch(does ->
                                does.mayWrite() || does.mayChangeSession() || does.has(Footprint.Trait.ADVISORY_LOCKS));
    }

    /** Returns the kinds of change that a write may make. */
    public static Set<Event> events(Modification write) {
        return TableWrite.events(write);
    }

    /** Returns what the expressions and conditions of a table's indexes do, whose functions only claim to be immutable. */
    public Footprint ofIndexes(Relation table) {
        return remembered(List.of("indexes", table), reach -> reach.tables().indexes(table));
    }

    /** Returns what a column's default does. */
    public Footprint ofDefault(Attribute column) {
        return remembered(column, reach -> reach.tables().defaultOf(column));
    }

    /** Tells whether a rule makes such a write give rows, which Postgres does not describe beforehand. */
    public static boolean selectsByRule(Relation table, Set<Event> events) {
        return rules(table, events).stream()
                .flatMap(rule -> RoutineSource.actions(rule).stream())
                .anyMatch(Query.class::isInstance);
    }

    /** Tells whether a trigger that runs before a row is stored may change the column. */
    public boolean mayAssign(Trigger trigger, String column) {
        return trigger.forEachRow()
                && trigger.timing() == Trigger.Timing.BEFORE
                && RowChanges.mayAssign(catalog, trigger, column);
    }

    /** Tells whether a trigger may skip its row, or return another than NEW. */
    public boolean maySkipRow(Trigger trigger) {
        return trigger.precedesRow() && !RowChanges.returnsNew(catalog.function(trigger.function()));
    }

    /** Tells whether a trigger may skip an update, or return the row as it was. */
    public boolean mayKeepOldRow(Trigger trigger) {
        return trigger.onUpdate() && maySkipRow(trigger);
    }

    /** Returns the triggers that such changes of a table fire on it, or on one of its partitions or inheritance children. */
    public static Stream<Trigger> firing(Relation table, Relation part, Set<Event> events) {
        // An update that moves a row between partitions deletes and inserts it.
        boolean moves = table.kind() == Relation.Kind.PARTITIONED_TABLE && events.contains(Event.UPDATE);
        return part.triggers().stream()
                .filter(trigger -> trigger.isEnabled()
                        && (events.stream().anyMatch(event -> fires(trigger, event))
                                || (moves && (trigger.onInsert() || trigger.onDelete()))));
    }

    static boolean fires(Trigger trigger, Event event) {
        return trigger.isFor(event.name());
    }

    private Optional<Keyed> findKeyed(PgFunction function) {
        Map<List<String>, KeyOrigin> inputs = new HashMap<>();
        for (int input = 1; input <= function.argumentTypes().size(); input++) {
            inputs.put(
                    List.of("$" + input),
                    KeyOrigin.of(new KeyTerm.Computed(new Scalar.Parameter(
                            input, SqlType.of(function.argumentTypes().get(input - 1))))));
        }
        KeyedFootprint found = byKeys(reach -> reach.routines().function(function, null, inputs))
                .orElse(null);
        if (found == null) {
            return Optional.empty();
        }
        KeyedFootprint.Use first = found.uses().getFirst();
        TablePlacement placement = placements.of(first.table());
        KeyedFootprint.Values key = first.key().getFirst();
        return key.arrays().isEmpty()
                        && key.values().size() == 1
                        && key.values().getFirst() instanceof Scalar.Parameter input
                        && found.uses().stream()
                                .allMatch(use -> use.key().equals(List.of(key))
                                        && placements.of(use.table()).colocatedWith(placement))
                        && found.footprint()
                                .hosts(placements, placement.shards())
                                .equals(placement.shards())
                ? Optional.of(new Keyed(input.number() - 1, first.table()))
                : Optional.empty();
    }

    private Optional<KeyedFootprint> byKeys(Consumer<Reach> start) {
        return byKeys(start, UnaryOperator.identity());
    }

    private Optional<KeyedFootprint> byKeys(Consumer<Reach> start, UnaryOperator<Footprint> leftToShards) {
        Exploration exploration = new Exploration(true);
        Footprint found = leftToShards.apply(explore(start, Caller.of(searchPath, role), exploration));
        return wanders(found)
                        || exploration.keys().isEmpty()
                        || found.obstacle(placements).isPresent()
                ? Optional.empty()
                : Optional.of(new KeyedFootprint(found, exploration.keys()));
    }

    private Footprint of(Callee callee) {
        return remembered(callee, reach -> reach.routines().follow(callee));
    }

    private Footprint remembered(Object key, Consumer<Reach> start) {
        return memo.get(key, Footprint.class, () -> explore(start));
    }

    private Footprint explore(Consumer<Reach> start) {
        Footprint found = explore(start, Caller.of(searchPath, role), new Exploration(false));
        return wanders(found) ? explore(start, Caller.of(null, null), new Exploration(false)) : found;
    }

    /** Code that changes the path or the role may mean any schema's tables, under any policy, wherever it does so. */
    private static boolean wanders(Footprint code) {
        return code.has(Footprint.Trait.UNNAMED_SETTINGS)
                || code.settings().stream().anyMatch(CONTEXT_SETTINGS::contains);
    }

    private Footprint explore(Consumer<Reach> start, Caller caller, Exploration exploration) {
        start.accept(new Reach(placements, new Binder(catalog, searchPath, role), memo, caller, exploration));
        return exploration.finish();
    }
}
