package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.Node;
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
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.trigger.TruncateTriggers;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Refuses the DDL that does not mean, run on each of several shards, what it means on one server. */
record DdlChecks(Names names) {

    /** Refuses a publication's name that a change stream or a workflow would take for its own, on any number of shards. */
    static void anywhere(Statement statement) {
        switch (statement) {
            case ReplicationStatement.CreatePublication create -> checkPublicationName(create.name());
            case ObjectStatement.Rename rename
            when rename.kind() == ObjectKind.PUBLICATION -> checkPublicationName(rename.newName());
            default -> {}
        }
    }

    private static void checkPublicationName(String name) {
        if (name.equals("neki_stream") || name.startsWith("neki_move_")) {
            throw PostgresException.unsupported(
                    "the publication name \"" + name + "\" is reserved for the router", "Choose another name.");
        }
    }

    void alone(Statement statement) {
        switch (statement) {
            case ReplicationStatement.CreateSubscription create ->
                throw PostgresException.unsupported(
                        "a subscription would write every row on every shard", "Load the rows through the router.");
            case Truncate truncate -> checkTriggers(truncate);
            case AlterTable alter -> checkCode(alter);
            case TypeStatement.AlterComposite alter ->
                // The tables of that type may be placed in any way.
                Trees.findAll(alter, TypeStatement.AddAttribute.class).stream()
                        .filter(TypeStatement.AddAttribute::cascade)
                        .map(TypeStatement.AddAttribute::attribute)
                        .forEach(added -> checkDomainDefault(
                                added.name(),
                                added.type(),
                                names.schema().topology().shards(),
                                true));
            case TypeStatement.AlterDomainConstraint alter ->
                names.footprints()
                        .ofSyntax(alter.action())
                        .obstacle(names.schema().placements())
                        .ifPresent(cause -> {
                            throw refusal(alter.name().name(), cause);
                        });
            default -> {}
        }
    }

    /** A temporary table is on one shard, whatever its rows' keys are. */
    void temporary(Statement statement) {
        if (statement instanceof Truncate truncate) {
            checkTriggers(truncate);
        }
        if (statement instanceof AlterTable alter) {
            checkCode(alter);
            names.relation(alter.table().name())
                    .ifPresent(table -> checkNewValues(Trees.findAll(alter, ConstraintBody.Default.class), table));
        }
        PartitionBounds.toCompute(statement, names)
                .forEach(bound -> requireOnEach(
                        names.footprints().ofSyntax(bound),
                        List.of(names.schema().topology().authoritativeShard()),
                        statement instanceof CreateTable create
                                ? create.table().name().name()
                                : ((AlterTable) statement).table().name().name()));
        Stream<TableRef> parents = statement instanceof CreateTable create
                ? create.inherits().stream()
                : Trees.findAll(statement, TableAction.Inherit.class).stream().map(TableAction.Inherit::parent);
        if (parents.flatMap(parent -> names.relation(parent.name()).stream())
                .anyMatch(parent ->
                        names.schema().placements().of(parent).shards().size() > 1)) {
            throw PostgresException.unsupported(
                    "a temporary table cannot inherit from one that is on several shards",
                    "Copy the columns with LIKE.");
        }
    }

    /** Whether a statement is about nothing that other shards have. Large objects and event triggers never are on them. */
    boolean isCentral(Statement statement) {
        return switch (statement) {
            case RuleStatement.CreateEventTrigger create -> true;
            case RuleStatement.AlterEventTrigger alter -> true;
            case ObjectStatement about when about.kind() == ObjectKind.EVENT_TRIGGER -> true;
            case Truncate truncate -> emptied(truncate).stream().allMatch(this::isTruncatedByAuthoritativeShard);
            default -> !Trees.findAll(statement, ObjectName.Oid.class).isEmpty();
        };
    }

    /** The router runs a trigger that needs other shards only for a TRUNCATE that goes to all of them. */
    private boolean isTruncatedByAuthoritativeShard(Relation table) {
        Placements placements = names.schema().placements();
        List<ShardId> home = List.of(placements.topology().authoritativeShard());
        return placements.of(table).shards().equals(home)
                && (table.isTemporary()
                        || names.footprints()
                                .ofWrite(table, Set.of(Footprints.Event.TRUNCATE))
                                .hosts(placements, home)
                                .equals(home));
    }

    private void checkTriggers(Truncate truncate) {
        boolean routerCanRun = !isCentral(truncate);
        Topology topology = names.schema().topology();
        List<ShardId> running = isCentral(truncate) ? List.of(topology.authoritativeShard()) : topology.shards();
        for (Relation table : emptied(truncate)) {
            requireOnEach(
                    names.footprints()
                            .diverting(trigger -> routerCanRun
                                    && TruncateTriggers.canRun(
                                            trigger, names.schema().catalog()))
                            .ofWrite(table, Set.of(Footprints.Event.TRUNCATE)),
                    running,
                    table.name());
        }
    }

    /** Returns the tables that a TRUNCATE names, their descendants, and under CASCADE all that refer to any of these. */
    List<Relation> emptied(Truncate truncate) {
        Catalog catalog = names.schema().catalog();
        List<Relation> tables = truncate.tables().stream()
                .flatMap(named -> names.relation(named.name()).stream()
                        .flatMap(table -> named.only() ? Stream.of(table) : catalog.withDescendants(table).stream()))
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

    private void checkCode(AlterTable alter) {
        names.relation(alter.table().name()).ifPresent(table -> {
            checkConditions(alter, table);

            Trees.findAll(alter, TableColumn.class).forEach(column -> checkDomainDefault(column, table));
        });
    }

    /** A new column with no default of its own is filled with its domain's: by the router, or else by each shard. */
    private void checkDomainDefault(TableColumn column, Relation table) {
        TypeName type = column.type();
        TablePlacement placement = names.schema().placements().of(table);
        if (type != null
                && Trees.findAll(column, ConstraintBody.Default.class).isEmpty()
                && (table.isTemporary()
                        || ColumnFillPlanner.domainDefault(column, names).isEmpty())) {
            checkDomainDefault(
                    column.name(), type, placement.shards(), placement.placement() instanceof Placement.Reference);
        }
    }

    private void checkDomainDefault(String column, TypeName type, List<ShardId> shards, boolean hasCopies) {
        Footprint code = names.defaultOf(type)
                .map(value -> names.footprints().ofSyntax(value))
                .orElse(Footprint.NONE);
        Placements placements = names.schema().placements();
        boolean differs = code.has(Footprint.Trait.CLOCK) || (code.has(Footprint.Trait.VOLATILE) && hasCopies);
        if (!code.hosts(placements, shards).equals(shards)
                || code.mayShowHiddenRows(placements)
                || (differs && shards.size() > 1)) {
            throw PostgresException.unsupported(
                    "the shards cannot each fill column \"" + column + "\" with its domain's default",
                    "Give the column a DEFAULT of its own.");
        }
    }

    /** The authoritative shard computes the new values of its own tables. {@link ColumnFillPlanner} sees to the others. */
    private void checkNewValues(List<? extends Node> values, Relation table) {
        List<ShardId> home = List.of(names.schema().topology().authoritativeShard());
        if (!names.schema().placements().of(table).shards().equals(home)) {
            return;
        }
        values.forEach(code -> requireOnEach(names.footprints().ofSyntax(code), home, table.name()));
    }

    /** Each shard tests its own rows against a new CHECK. */
    private void checkConditions(AlterTable alter, Relation table) {
        for (ConstraintBody.Check check : Trees.findAll(alter, ConstraintBody.Check.class)) {
            requireOnEach(
                    names.footprints().ofSyntax(check),
                    names.schema().placements().of(table).shards(),
                    table.name());
        }
    }

    private void requireOnEach(Footprint code, List<ShardId> shards, String object) {
        Placements placements = names.schema().placements();
        if (!code.hosts(placements, shards).equals(shards)) {
            throw refusal(object, code.shortfall(placements, shards));
        }
    }

    private static PostgresException refusal(String object, String cause) {
        return PostgresException.unsupported(
                "code that this statement has the shards run for \"" + object + "\" " + cause,
                "Let it use only reference tables, or do this work in the application.");
    }
}
