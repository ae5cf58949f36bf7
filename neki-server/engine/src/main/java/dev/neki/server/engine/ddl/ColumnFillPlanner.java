package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableColumn;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.engine.context.Names;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans the adding of columns whose values the shards cannot each compute for themselves.
 *
 * <p>A default that reads the clock is computed once. One that calls nextval, or is volatile on a reference
 * table, is added bare; then an UPDATE that the router plans fills it, and only then come its constraints.
 */
final class ColumnFillPlanner {
    private static final Set<String> SERIALS =
            Set.of("smallserial", "serial", "bigserial", "serial2", "serial4", "serial8");

    private static final int NAMED_NOT_NULL_VERSION = 180_000;

    private final Names names;
    private final Relation table;
    private final Placements placements;
    private final List<TableAction> first = new ArrayList<>();
    private final List<TableAction.AlterColumn> defaults = new ArrayList<>();
    private final List<TableAction> last = new ArrayList<>();
    private final List<TableAction> waiting = new ArrayList<>();
    private final List<String> filled = new ArrayList<>();
    private final List<String> numbered = new ArrayList<>();
    private final Map<String, Expression> constants = new LinkedHashMap<>();

    private ColumnFillPlanner(Names names, Relation table) {
        this.names = names;
        this.table = table;
        this.placements = names.schema().placements();
    }

    /** Returns the plan, or nothing if the shards can run the statement as it is. */
    static Optional<DdlPlan> plan(AlterTable statement, Names names) {
        return names.relation(statement.table().name())
                .flatMap(table -> new ColumnFillPlanner(names, table).plan(statement));
    }

    /**
     * Returns the default that a new column takes from its domain, if the router can fill the column with it. A column that an
     * UPDATE fills is null at first, which a domain with constraints might not allow.
     */
    static Optional<Expression> domainDefault(TableColumn column, Names names) {
        TypeName name = column.type();
        if (name == null
                || column.constraints().stream()
                        .anyMatch(own -> own.body() instanceof ConstraintBody.Default
                                || own.body() instanceof ConstraintBody.Generated)) {
            return Optional.empty();
        }
        return names.defaultOf(name)
                .filter(value -> hasOneValue(names.footprints().ofSyntax(value))
                        || !names.schema()
                                .catalog()
                                .hasConstraints(names.type(name).orElseThrow().oid()));
    }

    private static boolean hasOneValue(Footprint code) {
        return !code.has(Footprint.Trait.VOLATILE) && !code.has(Footprint.Trait.SEQUENCES);
    }

    private Optional<DdlPlan> plan(AlterTable statement) {
        List<ShardId> home = List.of(placements.topology().authoritativeShard());
        if (!placements.of(table).shards().equals(home)
                || (home.size() < placements.topology().shards().size()
                        && Stream.<Node>concat(
                                        Trees.findAll(statement, ConstraintBody.Default.class).stream(),
                                        Trees.findAll(statement, TableColumn.class).stream()
                                                .flatMap(column -> domainDefault(column, names).stream()))
                                .anyMatch(value ->
                                        footprint(value).hosts(placements, home).isEmpty()
                                                || footprint(value).mayShowHiddenRows(placements)))) {
            Set<String> dropped = Trees.findAll(statement, TableAction.DropColumn.class).stream()
                    .map(TableAction.DropColumn::name)
                    .collect(Collectors.toSet());
            statement.actions().forEach(action -> sort(action, dropped));
            last.addAll(waiting);
        }
        return defaults.isEmpty() && filled.isEmpty()
                ? Optional.empty()
                : Optional.of(new DdlPlan.AddFilledColumns(
                        statement, table, first, constants, defaults, numbered, filled, last));
    }

    private void sort(TableAction action, Set<String> dropped) {
        if (action instanceof TableAction.AddColumn add
                && (table.column(add.column().name()).isEmpty()
                        || dropped.contains(add.column().name()))) {
            first.add(new TableAction.AddColumn(add.ifNotExists(), adapt(add.column())));
        } else {
            (followsNewColumns(action) ? waiting : first).add(action);
        }
    }

    /** Postgres runs the actions of one statement by their kind: it drops, then retypes, then adds columns, and then does the rest. */
    private static boolean followsNewColumns(TableAction action) {
        if (action instanceof TableAction.AlterColumn alter) {
            return switch (alter.change()) {
                case ColumnChange.SetDefault set -> set.value() != null;
                case ColumnChange.SetNotNull set -> set.notNull();
                case ColumnChange.SetType retype -> false;
                case ColumnChange.DropExpression drop -> false;
                case ColumnChange.DropIdentity drop -> false;
                default -> true;
            };
        }
        return !(action instanceof TableAction.AddColumn
                || action instanceof TableAction.DropColumn
                || action instanceof TableAction.DropConstraint);
    }

    private TableColumn adapt(TableColumn column) {
        Optional<Expression> ofDomain = domainDefault(column, names);
        Expression value = ofDomain.orElse(null);
        boolean numbers =
                column.type() != null && SERIALS.contains(column.type().name().name());
        for (Constraint constraint : column.constraints()) {
            numbers |= constraint.body() instanceof ConstraintBody.Identity;
            value = constraint.body() instanceof ConstraintBody.Default given ? given.value() : value;
        }
        Footprint footprint = value == null ? Footprint.NONE : footprint(value);
        if (numbers) {
            numbered.add(column.name());
        } else if (needsRouter(footprint)
                || footprint.has(Footprint.Trait.CLOCK)
                || (value != null && showsOid(value, column))) {
            defaults.add(new TableAction.AlterColumn(
                    column.name(), new ColumnChange.SetDefault(ofDomain.isPresent() ? null : value)));
            if (hasOneValue(footprint)) {
                constants.put(column.name(), new Cast(requireNonNull(value), requireNonNull(column.type())));
                return ofDomain.isPresent() ? withNullDefault(column) : column;
            }
        } else {
            boolean mayFollowFill = !filled.isEmpty()
                    && column.constraints().stream().anyMatch(own -> own.body() instanceof ConstraintBody.Generated);
            return mayFollowFill ? bare(column, false) : column;
        }
        filled.add(column.name());
        TableColumn bare = bare(column, numbers);
        return ofDomain.isPresent() ? withNullDefault(bare) : bare;
    }

    /** Keeps the shards from computing the domain's default. */
    private static TableColumn withNullDefault(TableColumn column) {
        Constraint none = new Constraint(null, new ConstraintBody.Default(Literal.NULL), List.of(), Position.NONE);
        return column.withConstraints(
                Stream.concat(Stream.of(none), column.constraints().stream()).toList());
    }

    /** Whether a default may turn the name of an object into its OID, which differs from shard to shard. */
    private static boolean showsOid(Expression value, TableColumn column) {
        return column.type() != null
                && !column.type().name().name().startsWith("reg")
                && Stream.concat(
                                Trees.findAll(value, Cast.class).stream()
                                        .map(cast -> cast.type().name().name()),
                                Trees.findAll(value, FunctionCall.class).stream()
                                        .map(call -> call.name().name()))
                        .anyMatch(name -> name.matches(
                                "(to_)?reg(class|type|role|namespace|proc|procedure|oper|operator|collation)"));
    }

    private boolean needsRouter(Footprint footprint) {
        return footprint.has(Footprint.Trait.SEQUENCES)
                || footprint.mayShowHiddenRows(placements)
                || !footprint
                        .hosts(placements, placements.of(table).shards())
                        .equals(placements.of(table).shards())
                || (footprint.has(Footprint.Trait.VOLATILE)
                        && placements.of(table).placement() instanceof Placement.Reference);
    }

    /** Leaves out the default, and puts off each constraint that the values before the fill may break. */
    private TableColumn bare(TableColumn column, boolean numbers) {
        List<Constraint> kept = new ArrayList<>();
        for (Constraint constraint : column.constraints()) {
            ConstraintBody body = onTable(constraint.body(), column.name());
            if (body != null) {
                last.add(new TableAction.AddConstraint(
                        new Constraint(constraint.name(), body, constraint.attributes(), constraint.position())));
            } else if (constraint.body() instanceof ConstraintBody.NotNull && !numbers) {
                last.add(notNull(constraint, column.name()));
            } else if (constraint.body() instanceof ConstraintBody.Identity identity && identity.always()) {
                // The fill gives it values, which GENERATED ALWAYS would not take.
                kept.add(new Constraint(
                        constraint.name(),
                        new ConstraintBody.Identity(false, identity.options()),
                        constraint.attributes(),
                        constraint.position()));
                last.add(new TableAction.AlterColumn(
                        column.name(), new ColumnChange.AlterIdentity(List.of(new ColumnChange.SetGenerated(true)))));
            } else if (numbers || !(constraint.body() instanceof ConstraintBody.Default)) {
                kept.add(constraint);
            }
        }
        return column.withConstraints(kept);
    }

    /** Only since Postgres 18 is NOT NULL a constraint of the table, which keeps its name and NO INHERIT. */
    private TableAction notNull(Constraint constraint, String column) {
        boolean isPlain = constraint.name() == null && constraint.attributes().isEmpty();
        return isPlain || names.schema().catalog().database().serverVersion() < NAMED_NOT_NULL_VERSION
                ? new TableAction.AlterColumn(column, new ColumnChange.SetNotNull(true))
                : new TableAction.AddConstraint(new Constraint(
                        constraint.name(),
                        new ConstraintBody.NotNull(column),
                        constraint.attributes(),
                        constraint.position()));
    }

    private static @Nullable ConstraintBody onTable(ConstraintBody body, String column) {
        return switch (body) {
            case ConstraintBody.Key key ->
                new ConstraintBody.Key(key.primary(), key.nullsNotDistinct(), List.of(column), false, key.index());
            case ConstraintBody.ForeignKey key ->
                new ConstraintBody.ForeignKey(
                        new ConstraintBody.KeyColumns(List.of(column), null),
                        key.table(),
                        key.referenced(),
                        key.matchFull(),
                        key.onUpdate(),
                        key.onDelete());
            case ConstraintBody.Check check -> check;
            default -> null;
        };
    }

    private Footprint footprint(Node expression) {
        return names.footprints().ofSyntax(expression);
    }
}
