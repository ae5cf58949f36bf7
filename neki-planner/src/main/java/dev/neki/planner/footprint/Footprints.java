package dev.neki.planner.footprint;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.Volatility;
import dev.neki.topology.ShardId;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds {@link Footprint}s for one session's search path and role. It remembers them, and is not thread-safe. */
public final class Footprints {
    private static final Set<String> CONTEXT_SETTINGS = Set.of("search_path", "role", "session_authorization");

    private final Placements placements;
    private final Catalog catalog;
    private final List<String> searchPath;
    private final String role;
    private final Predicate<Trigger> diverted;
    private final Map<Integer, Footprint> functions = new HashMap<>();
    private final Map<Integer, Footprint> scans = new HashMap<>();

    /** The kinds of change to a table. */
    public enum Event {
        INSERT,
        UPDATE,
        DELETE,
        TRUNCATE
    }

    /** Takes the search path as {@link Catalog#searchPath} returns it. */
    public Footprints(Placements placements, List<String> searchPath, String role) {
        this(placements, searchPath, role, trigger -> false);
    }

    private Footprints(Placements placements, List<String> searchPath, String role, Predicate<Trigger> diverted) {
        this.diverted = diverted;
        this.placements = placements;
        this.catalog = placements.catalog();
        this.searchPath = searchPath;
        this.role = role;
    }

    /** Returns what a call of the function does, in all that it calls. */
    public Footprint of(PgFunction function) {
        return functions.computeIfAbsent(function.oid(), oid -> explore(reach -> reach.function(function)));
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
        Footprint all = of(function);
        Relation table = Stream.concat(all.writes().stream(), all.reads().stream())
                .filter(each -> placements.of(each).key().size() == 1)
                .findFirst()
                .orElse(null);
        if (table == null) {
            return Optional.empty();
        }
        List<ShardId> shards = placements.of(table).shards();
        return IntStream.range(0, function.argumentTypes().size())
                .filter(input -> OwnKey.Argument.of(placements, table, function, input, true)
                        .map(key -> explore(reach -> reach.function(function, key)))
                        .filter(near -> near.hosts(placements, shards).equals(shards))
                        .isPresent())
                .mapToObj(input -> new Keyed(input, table))
                .findFirst();
    }

    /** Returns what a statement does as a whole when one shard runs it as it is, as DO and CALL are run. */
    public Footprint ofSyntax(Node statement) {
        return explore(reach -> reach.syntax(statement));
    }

    /**
     * Returns what changing a table sets off: its triggers, policies, checks and generated columns, and for a view the
     * write to its tables. The change itself, its defaults and its foreign keys do not count.
     */
    public Footprint ofWrite(Relation table, Set<Event> events) {
        return explore(reach -> reach.consequences(table, events, diverted));
    }

    /** Returns what one trigger of a table does, with its WHEN condition. */
    public Footprint ofTrigger(Relation table, Trigger trigger) {
        return explore(reach -> reach.trigger(table, trigger));
    }

    /**
     * Returns the footprints for a statement some of whose own triggers the router runs, so that {@link #ofWrite} leaves
     * those out. The triggers of the writes in stored code still count.
     */
    public Footprints diverting(Predicate<Trigger> triggers) {
        return new Footprints(placements, searchPath, role, triggers);
    }

    /** Returns what each of the users' functions does, and each table's triggers, rules and policies, for any role. */
    public Stream<Footprint> ofStoredCode() {
        Stream<Consumer<Reach>> routines = catalog.userObjects().functions().stream()
                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA))
                .map(function -> reach -> reach.function(function));
        Stream<Consumer<Reach>> tables = catalog.userObjects().relations().stream()
                .filter(table -> table.hasRules()
                        || !table.triggers().isEmpty()
                        || !table.policies().isEmpty())
                .map(table -> reach -> reach.consequences(table, EnumSet.allOf(Event.class)));
        return Stream.concat(routines, tables).map(start -> explore(start, searchPath, null));
    }

    /** Returns what reading a table sets off: the conditions of its row security policies. */
    public Footprint ofScan(Relation table) {
        return scans.computeIfAbsent(table.oid(), oid -> explore(reach -> reach.scan(table)));
    }

    /** Returns what a domain's checks do when a value is cast to it. */
    public Footprint ofDomain(PgType domain) {
        return explore(reach -> reach.type(domain));
    }

    /** Returns what a call by this name may do, if it is not known which of the overloads it means. */
    public Footprint ofAnyFunction(String name) {
        return ofAny(name, function -> function.name().equals(name));
    }

    /** Does the same for an operator whose operands' types are not known, and which any user's operator may thus be. */
    public Footprint ofAnyOperator(String name) {
        return ofAny(name, this::implementsOperator);
    }

    /** Whether a call of a built-in counts as stored code does, as one of {@code query_to_xml} or {@code pg_switch_wal}. */
    public static boolean isOpaque(String builtIn, Volatility volatility) {
        return BuiltInTraits.needsTraits(builtIn, volatility);
    }

    /** Returns what the expressions and conditions of a table's indexes do, whose functions only claim to be immutable. */
    public Footprint ofIndexes(Relation table) {
        return explore(reach -> reach.indexes(table));
    }

    /** Returns what a column's default does. */
    public Footprint ofDefault(Attribute column) {
        return explore(reach -> reach.defaultOf(column));
    }

    /** Tells whether a rule makes such a write give rows, which Postgres does not describe beforehand. */
    public static boolean selectsByRule(Relation table, Set<Event> events) {
        return table.rules().stream()
                .flatMap(rule -> RoutineSource.actions(rule, events).stream())
                .anyMatch(Query.class::isInstance);
    }

    /** Tells whether a trigger that runs before a row is stored may change the column. */
    public boolean mayAssign(Trigger trigger, String column) {
        return trigger.forEachRow()
                && trigger.timing() == Trigger.Timing.BEFORE
                && RowChanges.mayAssign(catalog.function(trigger.function()), column);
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
        return switch (event) {
            case INSERT -> trigger.onInsert();
            case UPDATE -> trigger.onUpdate();
            case DELETE -> trigger.onDelete();
            case TRUNCATE -> trigger.onTruncate();
        };
    }

    private Footprint ofAny(String name, Predicate<PgFunction> isCandidate) {
        return catalog.userObjects().functions().stream()
                .filter(isCandidate)
                .map(this::of)
                .reduce(explore(reach -> catalog.functions(name).forEach(reach::function)), Footprint::and);
    }

    private boolean implementsOperator(PgFunction function) {
        return catalog.userObjects().operators().stream().anyMatch(operator -> operator.function() == function.oid());
    }

    /** Code that changes the path or the role may mean any schema's tables, under any policy, wherever it does so. */
    private Footprint explore(Consumer<Reach> start) {
        Footprint found = explore(start, searchPath, role);
        boolean wanders = found.has(Footprint.Trait.UNNAMED_SETTINGS)
                || found.settings().stream().anyMatch(CONTEXT_SETTINGS::contains);
        return wanders ? explore(start, null, null) : found;
    }

    private Footprint explore(Consumer<Reach> start, @Nullable List<String> path, @Nullable String user) {
        Exploration exploration = new Exploration();
        start.accept(new Reach(placements, path, user, exploration));
        return exploration.finish();
    }
}
