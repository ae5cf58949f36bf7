package dev.neki.server.engine.ddl;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.ReplicationStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableColumn;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Truncate;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Refuses the DDL that does not mean, run on each of several shards, what it means on one server. */
final class DdlChecks {
    private DdlChecks() {}

    static void alone(Statement statement, ExecutionContext context) {
        switch (statement) {
            case ReplicationStatement.CreateSubscription create ->
                throw PostgresException.unsupported(
                        "a subscription would write every row on every shard", "Load the rows through the router.");
            case Truncate truncate -> checkTriggers(truncate, context);
            case AlterTable alter -> checkCode(alter, context);
            case TypeStatement.AlterDomainConstraint alter ->
                Names.footprints(context)
                        .ofSyntax(alter.action())
                        .obstacle(context.schema().placements())
                        .ifPresent(cause -> {
                            throw PostgresException.unsupported(
                                    "a new constraint of domain \""
                                            + alter.name().name() + "\" " + cause,
                                    "Let it use only reference tables, or do this work in the application.");
                        });
            default -> {}
        }
    }

    static void inBlock(Statement statement, ExecutionContext context) {
        alone(statement, context);
        if (statement instanceof AlterTable alter && ColumnFills.areNeeded(context, alter)) {
            throw PostgresException.unsupported(
                    "a column whose values the router must compute cannot be added in a DO block",
                    "Use ALTER TABLE … ADD COLUMN IF NOT EXISTS on its own.");
        }
        if (isCentral(statement, context)) {
            throw PostgresException.unsupported(
                    "a DO block cannot change large objects or event triggers", "Send that statement on its own.");
        }
    }

    /** A temporary table is on one shard, whatever its rows' keys are. */
    static void temporary(Statement statement, ExecutionContext context) {
        if (statement instanceof AlterTable alter) {
            checkCode(alter, context);
        }
        Stream<TableRef> parents = statement instanceof CreateTable create
                ? create.inherits().stream()
                : Trees.findAll(statement, TableAction.Inherit.class).stream().map(TableAction.Inherit::parent);
        if (parents.flatMap(parent -> Names.relation(parent.name(), context).stream())
                .anyMatch(parent ->
                        context.schema().placements().of(parent).shards().size() > 1)) {
            throw PostgresException.unsupported(
                    "a temporary table cannot inherit from one that is on several shards",
                    "Copy the columns with LIKE.");
        }
    }

    /** Only the authoritative shard has event triggers, so it must have all that they use. */
    static void eventTriggers(SchemaEdit edit, Broadcast shards) {
        Catalog catalog = edit.after().catalog();
        if (catalog.userObjects().functions().stream()
                .noneMatch(function -> catalog.type(function.result()).name().equals("event_trigger"))) {
            return;
        }
        Footprints footprints = Names.footprints(edit.context());
        String enabled =
                "SELECT evtname, evtfoid FROM pg_catalog.pg_event_trigger WHERE evtenabled OPERATOR(pg_catalog.<>) 'D'";
        for (List<@Nullable String> trigger : shards.first(enabled).text()) {
            footprints
                    .of(catalog.function(Integer.parseUnsignedInt(Objects.requireNonNull(trigger.getLast()))))
                    .obstacle(edit.placementsAfter())
                    .ifPresent(cause -> {
                        throw PostgresException.unsupported(
                                "event trigger \"" + trigger.getFirst() + "\" " + cause,
                                "Let it use only unsharded tables, or disable it.");
                    });
        }
    }

    /** Whether a statement is about nothing that other shards have. Large objects and event triggers never are on them. */
    static boolean isCentral(Statement statement, ExecutionContext context) {
        return switch (statement) {
            case RuleStatement.CreateEventTrigger create -> true;
            case RuleStatement.AlterEventTrigger alter -> true;
            case ObjectStatement about when about.kind() == ObjectKind.EVENT_TRIGGER -> true;
            case Truncate truncate ->
                emptied(truncate, context).stream()
                        .allMatch(table -> context.schema()
                                .placements()
                                .of(table)
                                .shards()
                                .equals(List.of(context.schema().topology().authoritativeShard())));
            default -> !Trees.findAll(statement, ObjectName.Oid.class).isEmpty();
        };
    }

    private static void checkTriggers(Truncate truncate, ExecutionContext context) {
        Broadcast shards = new Broadcast(context);
        List<ShardId> running = isCentral(truncate, context) ? List.of(shards.authoritative()) : shards.all();
        for (Relation table : emptied(truncate, context)) {
            requireOnEach(
                    Names.footprints(context).ofWrite(table, Set.of(Footprints.Event.TRUNCATE)),
                    running,
                    "a TRUNCATE trigger of \"" + table.name() + "\"",
                    context);
        }
    }

    private static List<Relation> emptied(Truncate truncate, ExecutionContext context) {
        Catalog catalog = context.schema().catalog();
        List<Relation> tables = truncate.tables().stream()
                .flatMap(table -> Names.relation(table.name(), context).stream())
                .collect(Collectors.toCollection(ArrayList::new));
        for (int next = 0; truncate.cascade() && next < tables.size(); next++) {
            for (ForeignKey key : catalog.foreignKeysTo(tables.get(next))) {
                if (!tables.contains(catalog.relation(key.relation()))) {
                    tables.add(catalog.relation(key.relation()));
                }
            }
        }
        return tables;
    }

    private static void checkCode(AlterTable alter, ExecutionContext context) {
        Names.relation(alter.table().name(), context).ifPresent(table -> {
            checkConditions(alter, table, context);
            checkNewValues(alter, table, context);
            Trees.findAll(alter, TableColumn.class).forEach(column -> checkDomainDefault(column, table, context));
        });
    }

    /** A new column with no default of its own is filled with its domain's, by each shard. */
    private static void checkDomainDefault(TableColumn column, Relation table, ExecutionContext context) {
        TypeName type = column.type();
        if (type == null
                || !type.arrayBounds().isEmpty()
                || !Trees.findAll(column, ConstraintBody.Default.class).isEmpty()) {
            return;
        }
        String schema = type.name().schema();
        Footprint code = context.schema()
                .catalog()
                .type(
                        schema == null ? Names.path(context) : List.of(schema),
                        type.name().name())
                .map(PgType::defaultSql)
                .map(sql -> Names.footprints(context).ofSyntax(Parser.parseExpression(sql)))
                .orElse(Footprint.NONE);
        Placements placements = context.schema().placements();
        List<ShardId> shards = placements.of(table).shards();
        boolean differs = code.has(Footprint.Trait.CLOCK)
                || (code.has(Footprint.Trait.VOLATILE)
                        && placements.of(table).placement() instanceof Placement.Reference);
        if (!code.hosts(placements, shards).equals(shards) || (differs && shards.size() > 1)) {
            throw PostgresException.unsupported(
                    "the shards cannot each fill column \"" + column.name() + "\" with its domain's default",
                    "Give the column a DEFAULT of its own.");
        }
    }

    /** The authoritative shard computes the new values of its own tables. {@link ColumnFills} sees to the others. */
    private static void checkNewValues(AlterTable alter, Relation table, ExecutionContext context) {
        List<ShardId> home = List.of(context.schema().topology().authoritativeShard());
        if (!context.schema().placements().of(table).shards().equals(home)) {
            return;
        }
        Stream.concat(
                        Trees.findAll(alter, ConstraintBody.Default.class).stream(),
                        Trees.findAll(alter, ColumnChange.SetType.class).stream())
                .forEach(code -> requireOnEach(
                        Names.footprints(context).ofSyntax(code),
                        home,
                        "the new value of a column of \"" + table.name() + "\"",
                        context));
    }

    /** Each shard tests its own rows against a new CHECK. */
    private static void checkConditions(AlterTable alter, Relation table, ExecutionContext context) {
        for (ConstraintBody.Check check : Trees.findAll(alter, ConstraintBody.Check.class)) {
            requireOnEach(
                    Names.footprints(context).ofSyntax(check),
                    context.schema().placements().of(table).shards(),
                    "a new constraint of \"" + table.name() + "\"",
                    context);
        }
    }

    private static void requireOnEach(Footprint code, List<ShardId> shards, String subject, ExecutionContext context) {
        Placements placements = context.schema().placements();
        if (!code.hosts(placements, shards).equals(shards)) {
            throw PostgresException.unsupported(
                    subject + " " + code.shortfall(placements, shards),
                    "Let it use only reference tables, or do this work in the application.");
        }
    }
}
