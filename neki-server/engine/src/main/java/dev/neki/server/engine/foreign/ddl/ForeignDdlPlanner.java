package dev.neki.server.engine.foreign.ddl;

import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.ForeignDataStatement;
import dev.neki.parser.ast.ForeignOption;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.engine.context.CodeWords;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.ddl.DdlPlanner;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.routine.BlockPlanner;
import dev.neki.sidecar.connector.InstalledConnectors;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** Plans the statements that concern the connectors. Each method returns nothing if they have no part in the statement. */
public record ForeignDdlPlanner(PlanningContext context) {
    private static final String PREFIX = "neki_";

    /** Plans a statement about a server, a user mapping or a foreign schema. */
    public Optional<ForeignDdlPlan> plan(ForeignDataStatement statement, String sql) {
        return Optional.ofNullable(
                switch (statement) {
                    case ForeignDataStatement.CreateServer server ->
                        new ForeignDdlPlan.Unlogged(sql, "CREATE SERVER", wrappers(List.of(server)));
                    case ForeignDataStatement.AlterServer server ->
                        new ForeignDdlPlan.Unlogged(sql, "ALTER SERVER", List.of());
                    case ForeignDataStatement.CreateUserMapping mapping ->
                        new ForeignDdlPlan.Unlogged(sql, "CREATE USER MAPPING", List.of());
                    case ForeignDataStatement.AlterUserMapping mapping ->
                        new ForeignDdlPlan.Unlogged(sql, "ALTER USER MAPPING", List.of());
                    case ForeignDataStatement.ImportSchema request ->
                        new ForeignDdlPlan.ImportSchema(request, new DdlPlanner(context).plan(request, sql));

                    default -> null;
                });
    }

    /** Plans an ANALYZE that names their tables. */
    public Optional<ForeignDdlPlan> analyze(MaintenanceStatement.Analyze analyze) {
        List<Relation> foreign = new ArrayList<>();
        List<MaintenanceStatement.Target> others = new ArrayList<>();
        for (MaintenanceStatement.Target target : analyze.targets()) {
            context.names()
                    .relation(target.table().name())
                    .filter(table -> table.kind() == Relation.Kind.CONNECTOR_TABLE)
                    .ifPresentOrElse(foreign::add, () -> others.add(target));
        }
        if (foreign.isEmpty()) {
            return Optional.empty();
        }
        Statement rest = new MaintenanceStatement.Analyze(analyze.options(), others);
        return Optional.of(new ForeignDdlPlan.Analyze(
                foreign, others.isEmpty() ? null : new DdlPlanner(context).plan(rest, rest.toSql())));
    }

    /** Plans a DO block that makes servers or user mappings. */
    public Optional<ForeignDdlPlan> inBlock(Do block, String sql) {
        Footprint footprint = context.names().footprints().ofSyntax(block);
        List<String> wrappers = wrappers(footprint.definitions());
        // SQL that is computed cannot be read, so there any block that has the keyword may hold options.
        boolean credentials = footprint.definitions().stream().anyMatch(ForeignDdlPlanner::mayHoldCredentials)
                || (footprint.has(Footprint.Trait.UNREADABLE)
                        && CodeWords.of(block.body()).containsAll(List.of("server", "options")));
        return wrappers.isEmpty() && !credentials
                ? Optional.empty()
                : Optional.of(
                        new ForeignDdlPlan.InBlock(new BlockPlanner(context).plan(block, sql), wrappers, credentials));
    }

    private static boolean mayHoldCredentials(Statement statement) {
        return statement instanceof ForeignDataStatement
                && !Trees.findAll(statement, ForeignOption.class).isEmpty();
    }

    /** A connector in a process of its own may have any name with the prefix. */
    private static List<String> wrappers(Collection<Statement> statements) {
        List<String> wrappers = new ArrayList<>();
        for (Statement statement : statements) {
            if (statement instanceof ForeignDataStatement.CreateServer server
                    && server.wrapper().startsWith(PREFIX)
                    && (InstalledConnectors.names().contains(server.wrapper())
                            || server.options().stream()
                                    .anyMatch(option -> option.name().equals(Connectors.ADDRESSES)))) {
                wrappers.add(server.wrapper());
            }
        }
        return wrappers;
    }
}
