package dev.neki.server.engine.foreign.ddl;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.ForeignDataStatement;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.ddl.Broadcast;
import dev.neki.server.engine.ddl.Names;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.Operators;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.execution.StatementRuns;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.foreign.Definitions;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.sidecar.connector.InstalledConnectors;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Adds the connectors' part to the DDL that concerns them, and leaves all other statements to the usual runner. */
public final class ForeignStatements {
    private static final String PREFIX = "neki_";

    private static final Pattern OPTIONS = Pattern.compile("(?is)\\bserver\\b.*\\boptions\\s*\\(");

    private final ExecutionContext context;
    private final BiFunction<Statement, String, StatementRun> usual;
    private final TableDefiner tables;
    private final Broadcast shards;

    /** Takes what runs any utility statement, given with its text. */
    public ForeignStatements(
            Connectors connectors,
            Schemas schemas,
            ExecutionContext context,
            BiFunction<Statement, String, StatementRun> usual) {
        this.context = context;
        this.usual = usual;
        this.tables = new TableDefiner(connectors, schemas, context);
        this.shards = new Broadcast(context);
    }

    public StatementRun run(Statement statement, String sql) {
        return switch (statement) {
            case ForeignDataStatement.CreateServer server -> {
                ensureWrapper(server);
                yield unlogged(sql, "CREATE SERVER");
            }
            case ForeignDataStatement.AlterServer server -> unlogged(sql, "ALTER SERVER");
            case ForeignDataStatement.CreateUserMapping mapping -> unlogged(sql, "CREATE USER MAPPING");
            case ForeignDataStatement.AlterUserMapping mapping -> unlogged(sql, "ALTER USER MAPPING");
            case ForeignDataStatement.ImportSchema request ->
                Definitions.source(request.server(), context)
                        .map(source -> {
                            tables.importSchema(request, source);
                            return StatementRuns.done("IMPORT FOREIGN SCHEMA");
                        })
                        .orElseGet(() -> usual.apply(statement, sql));
            case CreateTable create
            when create.server() != null -> {
                Catalog before = context.schema().catalog();
                StatementRun run = usual.apply(statement, sql);
                tables.madeSince(before).forEach(tables::complete);
                yield run;
            }
            case MaintenanceStatement.Analyze analyze -> analyze(analyze, sql);
            case Do block
            when block.language().equals("plpgsql")
                    && (block.body().contains(PREFIX)
                            || OPTIONS.matcher(block.body()).find()) -> inBlock(block, sql);
            default -> usual.apply(statement, sql);
        };
    }

    /** Only an operator can give credentials, and nobody else may keep a statement out of the log. */
    private StatementRun inBlock(Do block, String sql) {
        Trees.findAll(Plpgsql.parse(block.body()), ForeignDataStatement.CreateServer.class)
                .forEach(this::ensureWrapper);
        return OPTIONS.matcher(block.body()).find() && Operators.include(context)
                ? muted(() -> usual.apply(block, sql))
                : usual.apply(block, sql);
    }

    private StatementRun muted(Supplier<StatementRun> statement) {
        everywhere("mute_log", "true");
        StatementRun done = statement.get();
        everywhere("mute_log", "false");
        return done;
    }

    /** A connector in a process of its own may have any name with the prefix. */
    private void ensureWrapper(ForeignDataStatement.CreateServer server) {
        boolean external =
                server.options().stream().anyMatch(option -> option.name().equals(Connectors.ADDRESSES));
        if (server.wrapper().startsWith(PREFIX)
                && (external || InstalledConnectors.names().contains(server.wrapper()))) {
            context.changeSchema();
            everywhere("ensure_wrapper", server.wrapper());
        }
    }

    /** Runs a statement that may hold credentials. */
    private StatementRun unlogged(String sql, String tag) {
        context.changeSchema();
        return muted(() -> {
            everywhere("run_unlogged", sql);
            return StatementRuns.done(tag);
        });
    }

    private void everywhere(String helper, String argument) {
        shards.helper(List.of(shards.authoritative()), helper, argument);
        shards.helper(shards.others(), helper, argument);
    }

    private StatementRun analyze(MaintenanceStatement.Analyze analyze, String sql) {
        List<MaintenanceStatement.Target> others = new ArrayList<>();
        for (MaintenanceStatement.Target target : analyze.targets()) {
            Names.relation(target.table().name(), context)
                    .filter(table -> table.kind() == Relation.Kind.CONNECTOR_TABLE)
                    .ifPresentOrElse(tables::analyze, () -> others.add(target));
        }
        if (others.size() == analyze.targets().size()) {
            return usual.apply(analyze, sql);
        }
        Statement rest = new MaintenanceStatement.Analyze(analyze.options(), others);
        return others.isEmpty() ? StatementRuns.done("ANALYZE") : usual.apply(rest, rest.toSql());
    }
}
