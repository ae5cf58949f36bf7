package dev.neki.planner.footprint;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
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
     * Returns what one operator does out of sight: in the users' functions and the query-running built-ins that its
     * expressions call, in the policies of a table that it scans, behind a view that it scans by name, and in the
     * triggers of a write. Its inputs and subqueries do not count, nor do the other built-ins, which the tree shows.
     */
    public Footprint hiddenIn(Rel rel) {
        return hiddenIn(rel, call -> false);
    }

    /** Does the same, and leaves out the functions of some calls, though not their arguments. */
    public Footprint hiddenIn(Rel rel, Predicate<Scalar.Call> leftOut) {
        Footprint found = switch (rel) {
            case Rel.Scan scan when scan.table().reader() == null -> ofScan(scan);
            case Modification write ->
                ofWrite(catalog.relation(write.target().table().oid()), events(write));
            default -> Footprint.NONE;
        };
        for (Scalar scalar : rel.scalars()) {
            found = plus(found, hiddenIn(scalar, leftOut));
        }
        return found;
    }

    /** Returns what an expression does out of sight, apart from the queries in it. */
    public Footprint hiddenIn(Scalar scalar) {
        return hiddenIn(scalar, call -> false);
    }

    private Footprint hiddenIn(Scalar scalar, Predicate<Scalar.Call> leftOut) {
        Footprint found = Footprint.NONE;
        boolean skipped = scalar instanceof Scalar.Call call && leftOut.test(call);
        for (FunctionRef function : skipped ? List.<FunctionRef>of() : Scalars.functions(scalar)) {
            if (!function.isBuiltIn()
                    || (scalar instanceof Scalar.Call && BuiltInTraits.runsQueries(function.name()))) {
                found = plus(found, of(function, scalar instanceof Scalar.Call));
            }
        }
        if (scalar instanceof Scalar.Cast cast && cast.method() == Scalar.Cast.Method.DOMAIN) {
            found = plus(
                    found, explore(reach -> reach.type(catalog.type(cast.type().oid()))));
        }
        for (Scalar child : scalar.children()) {
            found = plus(found, hiddenIn(child, leftOut));
        }
        return found;
    }

    /** Returns what all operators of a tree do out of sight, those in subqueries and behind views too. */
    public Footprint hiddenInTree(Rel root) {
        Footprint[] found = {Footprint.NONE};
        Consumer<Rel> add = rel -> found[0] =
                plus(found[0], rel instanceof Rel.ViewScan view ? hiddenInTree(view.definition()) : hiddenIn(rel));
        Trees.walk(root, add, scalar -> {});
        return found[0];
    }

    /**
     * Returns what changing a table sets off: its triggers, policies, checks and generated columns, and for a view the
     * write to its tables. The change itself, its defaults and its foreign keys do not count.
     */
    public Footprint ofWrite(Relation table, Set<Event> events) {
        return explore(reach -> reach.consequences(table, events));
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

    /** Returns the triggers that such changes of a table fire on it, or on one of its partitions or heirs. */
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

    /** Returns the kinds of change that a write may make. */
    public static Set<Event> events(Modification write) {
        return switch (write) {
            case Modification.Insert insert ->
                insert.onConflict() == null || insert.onConflict().writes().isEmpty()
                        ? EnumSet.of(Event.INSERT)
                        : EnumSet.of(Event.INSERT, Event.UPDATE);
            case Modification.Update update -> EnumSet.of(Event.UPDATE);
            case Modification.Delete delete -> EnumSet.of(Event.DELETE);
            case Modification.Merge merge -> {
                Set<Event> events = EnumSet.noneOf(Event.class);
                merge.actions().stream()
                        .filter(when -> when.action() != Modification.Merge.Action.NOTHING)
                        .forEach(when -> events.add(Event.valueOf(when.action().name())));
                yield events;
            }
        };
    }

    private Footprint ofScan(Rel.Scan scan) {
        return scans.computeIfAbsent(
                scan.table().oid(), oid -> explore(reach -> reach.policies(catalog.relation(oid), Set.of())));
    }

    private Footprint of(FunctionRef function, boolean byName) {
        if (function.oid() != 0) {
            return of(catalog.function(function.oid()));
        }
        // Which overload is meant is not known. An operator's candidates are functions of many names.
        return catalog.userObjects().functions().stream()
                .filter(each -> byName ? each.name().equals(function.name()) : implementsOperator(each))
                .map(this::of)
                .reduce(explore(reach -> catalog.functions(function.name()).forEach(reach::function)), Footprint::and);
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

    private static Footprint plus(Footprint first, Footprint second) {
        return second.equals(Footprint.NONE) ? first : first.and(second);
    }
}
