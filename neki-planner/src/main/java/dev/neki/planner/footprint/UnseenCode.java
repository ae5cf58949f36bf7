package dev.neki.planner.footprint;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Node;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.ObjectChange;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Selection;
import dev.neki.planner.footprint.Footprint.Trait;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks the code that Postgres runs although no statement names it, so that the router cannot choose its shard. Planning
 * a scan computes the immutable calls in the table's indexes, statistics and checks, autovacuum runs them too, and parsing
 * a literal runs the checks of the domains inside it.
 *
 * <p>Such code must be <em>confined</em>: it changes nothing, and reads tables only as its caller could in any statement.
 * Then it does no harm on any shard. That must hold for every role and search path, so each name counts for all that it
 * could mean. It does not depend on where the tables are, so no resharding can break it.
 */
public record UnseenCode(Placements placements) {
    /**
     * Code that is not confined.
     *
     * @param holder the object that has it, such as {@code index "by_name"}
     * @param cause what it does, as words that follow the code's name
     */
    public record Violation(String holder, String cause) {
        @Override
        public String toString() {
            return "the code of " + holder + " " + cause;
        }
    }

    private record Root(String holder, Consumer<Reach> code) {}

    private record Stored(String holder, String sql) {
        Root root() {
            return new Root(holder, reach -> reach.expression(sql));
        }
    }

    /**
     * What has been found for a catalog's objects.
     *
     * @param code all objects but relations that an expression may reach
     * @param dependent the tables whose expressions may break the rule when another relation changes
     */
    private record Found(CatalogObjects objects, List<?> code, List<Relation> dependent, List<Violation> violations) {}

    private static final Selection<PgType> OWN_TYPES =
            Selection.ofTypes(type -> !type.isArray() && type.kind() != PgType.Kind.COMPOSITE);

    /** Returns the catalog's violations. They are found once for each snapshot. */
    public List<Violation> violations() {
        return catalog().<Found>carriedOver(Found.class, this::find).violations();
    }

    /** Returns why an expression is not confined, if it is not. */
    public Optional<String> causeIn(Node expression) {
        return cause(reach -> reach.byName(() -> List.of(expression)));
    }

    /** Returns why a function is not confined, if it is not. */
    public Optional<String> causeIn(PgFunction function) {
        return cause(reach -> reach.routines().function(function));
    }

    /** Expressions that reach no relation and no user's routine stay confined for as long as only relations change. */
    private Found find(@Nullable Found earlier) {
        CatalogObjects objects = catalog().userObjects();
        List<?> code = List.of(
                Selection.USERS_FUNCTIONS.in(catalog()), OWN_TYPES.in(catalog()), objects.operators(), objects.casts());
        List<Relation> tables =
                earlier == null || !earlier.code().equals(code) ? objects.relations() : tablesToCheckSince(earlier);
        // Stored text qualifies the names of users' objects, so the tables with no dot are likely to be self-contained.
        Map<Boolean, List<Relation>> byDot = tables.stream()
                .filter(table -> !table.schema().equals(Placements.INTERNAL_SCHEMA))
                .filter(table -> !expressionsOf(table).isEmpty())
                .collect(Collectors.partitioningBy(table -> expressionsOf(table).stream()
                        .anyMatch(expression -> expression.sql().contains("."))));
        List<Relation> dependent = byDot.values().stream()
                .filter(batch -> !areSelfContained(batch))
                .flatMap(List::stream)
                .sorted(Comparator.comparingInt(Relation::oid))
                .toList();
        return new Found(objects, code, dependent, violationsIn(roots(dependent)));
    }

    private List<Relation> tablesToCheckSince(Found earlier) {
        Stream<Relation> changed = ObjectChange.ofRelations(
                        earlier.objects(), catalog().userObjects())
                .stream()
                .flatMap(ObjectChange::versions);
        return Stream.concat(earlier.dependent().stream(), changed)
                .distinct()
                .flatMap(table -> catalog().findRelation(table.oid()).stream())
                .toList();
    }

    private boolean areSelfContained(List<Relation> tables) {
        Exploration exploration = new Exploration(false);
        Footprint code = AnyCaller.explore(
                placements,
                reach -> tables.forEach(
                        table -> expressionsOf(table).forEach(expression -> reach.expression(expression.sql()))),
                exploration);
        return causeOf(code).isEmpty()
                && code.reads().isEmpty()
                && exploration.routines().stream().noneMatch(ReachedCode::isUsersRoutine);
    }

    /** Following all code at once reads each function once, and nearly always settles it. */
    private List<Violation> violationsIn(List<Root> roots) {
        if (cause(reach -> roots.forEach(root -> root.code().accept(reach))).isEmpty()) {
            return List.of();
        }
        return roots.stream()
                .flatMap(root -> cause(root.code()).map(cause -> new Violation(root.holder(), cause)).stream())
                .distinct()
                .toList();
    }

    private List<Root> roots(List<Relation> tables) {
        CatalogObjects objects = catalog().userObjects();
        List<Root> roots = new ArrayList<>();
        tables.stream()
                .flatMap(table -> expressionsOf(table).stream())
                .forEach(expression -> roots.add(expression.root()));
        for (PgType type : OWN_TYPES.in(catalog())) {
            type.checks().forEach(check -> roots.add(new Stored("domain \"" + type.name() + "\"", check).root()));
        }

        for (PgCast cast : objects.casts()) {
            if (isAppliedUnasked(cast)) {
                catalog()
                        .findFunction(cast.function())
                        .ifPresent(function -> roots.add(new Root(
                                "the cast by function \"" + function.name() + "\"",
                                reach -> reach.routines().function(function))));
            }
        }
        objects.implicitCalls()
                .forEach(call -> catalog()
                        .findFunction(call.function())
                        .ifPresent(function -> roots.add(new Root(
                                call.caller(), reach -> reach.routines().implicitCall(function)))));
        return roots;
    }

    /**
     * Foreign keys and ALTER COLUMN TYPE apply implicit and assignment casts. Some of Postgres's functions cast to text or to json,
     * and the router's own SQL passes values as text.
     */
    private static boolean isAppliedUnasked(PgCast cast) {
        return cast.context() != PgCast.Context.EXPLICIT
                || cast.source() == Oid.TEXT
                || cast.target() == Oid.TEXT
                || cast.target() == Oid.JSON;
    }

    private static List<Stored> expressionsOf(Relation table) {
        List<Stored> found = new ArrayList<>();
        for (Index index : table.indexes()) {
            String holder = "index \"" + index.name() + "\"";
            add(holder, index.predicateSql(), found);
            index.keys().forEach(key -> add(holder, key.expressionSql(), found));
        }
        String ofTable = "\" of table \"" + table.name() + "\"";
        table.checks().forEach(check -> add("constraint \"" + check.name() + ofTable, check.conditionSql(), found));
        table.columns().stream()
                .filter(Attribute::isGenerated)
                .forEach(column -> add("column \"" + column.name() + ofTable, column.defaultSql(), found));
        return found;
    }

    private static void add(String holder, @Nullable String sql, List<Stored> found) {
        if (sql != null) {
            found.add(new Stored(holder, sql));
        }
    }

    private Optional<String> cause(Consumer<Reach> start) {
        return causeOf(AnyCaller.explore(placements, start));
    }

    private static Optional<String> causeOf(Footprint code) {
        return Stream.concat(
                        code.writes().stream().map(table -> "writes or locks table \"" + table.name() + "\""),
                        code.traits().stream().sorted().flatMap(trait -> Stream.ofNullable(cause(trait))))
                .findFirst();
    }

    /** It has no default, so that whoever adds a trait must decide. */
    private static @Nullable String cause(Trait trait) {
        return switch (trait) {
            case UNREADABLE, COMPUTED_SQL -> "runs SQL that is not known beforehand";
            case DDL -> "changes the schema, or calls a helper of the router's";
            case ENDS_TRANSACTION -> "commits or rolls back";
            case HIDDEN_READS -> "reads a table through a view, a policy or a SECURITY DEFINER function";
            case SETVAL -> "sets a sequence";
            case OTHERS_CURSORS -> "uses a cursor that it has not opened";
            case SETTINGS, UNNAMED_SETTINGS -> "changes a setting";
            case SESSION_STATE, LISTENS, SEEDS, LEAVES_HIDDEN_STATE, USES_HIDDEN_STATE, REPORTS ->
                "uses the state of its connection";
            case SEQUENCES,
                    CURRVAL,
                    CLOCK,
                    CLOCK_IN_OWN_TEXT,
                    SEQUENCES_IN_OWN_TEXT,
                    ROUTER_CLOCK,
                    ROUTER_STATEMENT_CLOCK,
                    FORMER_KEY,
                    PROMPT_KEY_CHECKS,
                    EVENT_OBJECTS,
                    CLIENT_VALUES,
                    SIZES,
                    AUTHORITATIVE_VALUES,
                    SERVER_VALUES,
                    CURSORS,
                    LARGE_OBJECTS,
                    VOLATILE,
                    OTHER_WRITES,
                    ONE_SERVER,
                    RELATION_FILES,
                    ADVISORY_LOCKS,
                    NOTIFIES -> null;
        };
    }

    private Catalog catalog() {
        return placements.catalog();
    }
}
