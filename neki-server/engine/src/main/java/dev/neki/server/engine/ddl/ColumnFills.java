package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableColumn;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.placement.RawAccess;
import dev.neki.topology.Placement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Adds columns whose values the shards cannot each compute for themselves.
 *
 * <p>A default that reads the clock is computed once. One that draws from a sequence, or is volatile on a reference
 * table, is added bare; then an UPDATE that the router plans fills it, and only then come its constraints.
 */
final class ColumnFills {
    private static final Set<String> SERIALS =
            Set.of("smallserial", "serial", "bigserial", "serial2", "serial4", "serial8");

    private final ExecutionContext context;
    private final AlterTable statement;
    private final Relation table;
    private final Placements placements;
    private final List<TableAction> first = new ArrayList<>();
    private final List<TableAction> defaults = new ArrayList<>();
    private final List<TableAction> last = new ArrayList<>();
    private final List<String> filled = new ArrayList<>();
    private final List<String> numbered = new ArrayList<>();

    private ColumnFills(ExecutionContext context, AlterTable statement, Relation table) {
        this.context = context;
        this.statement = statement;
        this.table = table;
        this.placements = context.schema().placements();
    }

    /** Runs the statement and returns true, or returns false if the shards can run it as it is. */
    static boolean run(ExecutionContext context, AlterTable statement) {
        Relation table = Names.relation(statement.table().name(), context).orElse(null);
        ColumnFills fills = table == null ? null : new ColumnFills(context, statement, table);
        return fills != null && fills.sort() && fills.run();
    }

    /** Whether the shards cannot run the statement as it is. */
    static boolean areNeeded(ExecutionContext context, AlterTable statement) {
        return Names.relation(statement.table().name(), context)
                .filter(table -> new ColumnFills(context, statement, table).sort())
                .isPresent();
    }

    private boolean sort() {
        if (!placements.of(table).shards().equals(List.of(placements.topology().authoritativeShard()))) {
            statement.actions().forEach(this::sort);
        }
        return !defaults.isEmpty() || !filled.isEmpty();
    }

    private boolean run() {
        alter(first);
        alter(defaults);
        Broadcast shards = new Broadcast(context);
        for (String column : numbered) {
            int sequence = current().column(column).orElseThrow().sequence();
            String name = Names.sql(context.schema().catalog().relation(sequence));
            shards.helper(List.of(shards.authoritative()), "restart_sequence", name);
            context.changeSchema();
        }
        if (!filled.isEmpty()) {
            List<String> assignments = filled.stream()
                    .map(column -> Quoting.identifier(column) + " = DEFAULT")
                    .toList();
            String update = "UPDATE " + Names.sql(table) + " SET " + String.join(", ", assignments);
            RawAccess.during(context, () -> OwnStatements.write(context, update, Bindings.NONE));
        }
        alter(last);
        return true;
    }

    private void sort(TableAction action) {
        if (action instanceof TableAction.AddColumn add
                && table.column(add.column().name()).isEmpty()) {
            first.add(new TableAction.AddColumn(add.ifNotExists(), adapt(add.column())));
            return;
        }
        if (action instanceof TableAction.AlterColumn alter
                && alter.change() instanceof ColumnChange.SetType type
                && type.using() != null
                && (needsRouter(footprint(type.using()))
                        || footprint(type.using()).has(Footprint.Trait.CLOCK))) {
            throw PostgresException.unsupported(
                    "this USING expression would not give the same values on every shard",
                    "Change the type, and then set the values with UPDATE.");
        }
        boolean waits = !filled.isEmpty()
                && (action instanceof TableAction.AddConstraint
                        || (action instanceof TableAction.AlterColumn alter && filled.contains(alter.name())));
        (waits ? last : first).add(action);
    }

    private TableColumn adapt(TableColumn column) {
        Expression value = null;
        boolean numbers =
                column.type() != null && SERIALS.contains(column.type().name().name());
        for (Constraint constraint : column.constraints()) {
            numbers |= constraint.body() instanceof ConstraintBody.Identity;
            value = constraint.body() instanceof ConstraintBody.Default given ? given.value() : value;
        }
        Footprint footprint = value == null ? Footprint.NONE : footprint(value);
        if (numbers) {
            numbered.add(column.name());
        } else if (needsRouter(footprint) || footprint.has(Footprint.Trait.CLOCK)) {
            defaults.add(new TableAction.AlterColumn(column.name(), new ColumnChange.SetDefault(value)));
            if (!footprint.has(Footprint.Trait.VOLATILE) && !footprint.has(Footprint.Trait.SEQUENCES)) {
                return withConstant(column, requireNonNull(value));
            }
        } else {
            return column;
        }
        filled.add(column.name());
        return bare(column, numbers);
    }

    private boolean needsRouter(Footprint footprint) {
        return footprint.has(Footprint.Trait.SEQUENCES)
                || !footprint
                        .hosts(placements, placements.of(table).shards())
                        .equals(placements.of(table).shards())
                || (footprint.has(Footprint.Trait.VOLATILE)
                        && placements.of(table).placement() instanceof Placement.Reference);
    }

    private TableColumn withConstant(TableColumn column, Expression value) {
        String select = "SELECT " + new Cast(value, requireNonNull(column.type())).toSql();
        String text = RawAccess.withExactText(context, () -> {
            try (StatementRun run = context.start(context.plan(select, List.of()), Bindings.NONE)) {
                return new ShardResult(List.of(requireNonNull(run.next())), "")
                        .text().getFirst().stream()
                                .map(field -> field == null ? "NULL" : Quoting.string(field))
                                .findFirst()
                                .orElseThrow();
            }
        });
        ConstraintBody constant = new ConstraintBody.Default(Parser.parseExpression(text));
        return column.withConstraints(column.constraints().stream()
                .map(own -> own.body() instanceof ConstraintBody.Default
                        ? new Constraint(own.name(), constant, own.attributes(), own.position())
                        : own)
                .toList());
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
                last.add(new TableAction.AlterColumn(column.name(), new ColumnChange.SetNotNull(true)));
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

    private void alter(List<TableAction> actions) {
        if (!actions.isEmpty()) {
            AlterTable part = new AlterTable(statement.kind(), statement.ifExists(), statement.table(), actions);
            new SchemaEditor(context)
                    .edit(
                            List.of(part),
                            keys -> new Broadcast(context)
                                    .everywhere(keys.adapt(part).orElse(part.toSql()), Trait.WRITES));
        }
    }

    private Relation current() {
        return context.schema().catalog().relation(table.oid());
    }

    private Footprint footprint(Node expression) {
        return Names.footprints(context).ofSyntax(expression);
    }
}
