package dev.neki.server.workflows.advice;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.UtilityPlan;
import dev.neki.server.engine.activity.StatementCounters;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A database's statements, by the tables that they use. */
final class Workload {
    /** Only this many of a table's statements are considered, the most frequently called first. */
    private static final int MAX_STATEMENTS = 200;

    private final Catalog catalog;
    private final Map<TableName, List<Use>> byTable = new HashMap<>();

    /**
     * A statement's use of one table.
     *
     * @param writes whether it writes that table
     * @param tables all that it and its code use
     */
    record Use(String sql, PlanOptions options, long calls, boolean writes, List<Relation> tables) {}

    /** How many calls a layout serves in each way. */
    record Tally(long calls, long singleShard, long colocated, long writes) {}

    private Workload(Catalog catalog) {
        this.catalog = catalog;
    }

    static Workload of(Survey survey, Topology layout) {
        Workload workload = new Workload(survey.catalog());
        Planner planner = Planner.of(survey.catalog(), layout);
        for (RecordedStatement statement : survey.statements()) {
            String sql = statement.parsableSql();
            PlanOptions options = PlanOptions.of(survey.searchPath(), statement.role(), List.of(), false);
            attempt(sql, parsed -> ParameterTypes.of(parsed, planner, options))
                    .ifPresent(
                            types -> workload.add(sql, options.withParameterTypes(types), statement.calls(), layout));
        }
        return workload;
    }

    /** Takes the statements that a router has recorded, and the queries of the views. */
    static Workload of(Catalog catalog, Topology layout, List<StatementCounters> recorded) {
        Workload workload = new Workload(catalog);
        for (StatementCounters statement : recorded) {
            StatementCounters.Sample sample = statement.sample();
            if (sample != null
                    && statement.key().database().equals(catalog.database().name())) {
                PlanOptions options =
                        PlanOptions.of(sample.searchPath(), statement.key().role(), sample.parameterTypes(), false);
                workload.add(sample.sql(), options, statement.totals().calls(), layout);
            }
        }
        for (Relation view : catalog.userObjects().relations()) {
            if (view.viewSql() != null && !view.schema().equals(Placements.INTERNAL_SCHEMA)) {
                workload.add(view.viewSql(), PlanOptions.of(List.of(), view.owner(), List.of(), false), 1, layout);
            }
        }
        return workload;
    }

    List<Use> on(TableName table) {
        return byTable.getOrDefault(table, List.of()).stream()
                .sorted(Comparator.comparingLong(Use::calls).reversed())
                .limit(MAX_STATEMENTS)
                .toList();
    }

    /** Returns the tables that a table's statements use, perhaps several times each. */
    Stream<Relation> tablesBeside(TableName table) {
        return on(table).stream().flatMap(use -> use.tables().stream());
    }

    /** Returns how many calls write a table. */
    long writes(TableName table) {
        return on(table).stream().filter(Use::writes).mapToLong(Use::calls).sum();
    }

    Tally tally(TableName table, Topology layout) {
        Map<Reach, Long> calls = on(table).stream()
                .collect(Collectors.groupingBy(
                        use -> plan(use.sql(), use.options(), layout)
                                .map(Reach::of)
                                .orElse(Reach.SPREAD),
                        Collectors.summingLong(Use::calls)));
        return new Tally(
                on(table).stream().mapToLong(Use::calls).sum(),
                calls.getOrDefault(Reach.SINGLE_SHARD, 0L),
                calls.getOrDefault(Reach.COLOCATED, 0L),
                writes(table));
    }

    /**
     * Records a statement under each of its tables. If the layout refuses it, it is planned with all tables on one
     * shard to find them.
     */
    private void add(String sql, PlanOptions options, long calls, Topology layout) {
        plan(sql, options, layout)
                .or(() -> plan(sql, options, Topology.ofShards(2)))
                .ifPresent(plan -> {
                    List<String> path = catalog.searchPath(options.searchPath(), options.role());
                    Footprint code = new Footprints(new Placements(catalog, layout), path, options.role())
                            .ofSyntax(Parser.parse(sql).getFirst(), options.parameterTypes());
                    List<Relation> tables = roots(Stream.concat(code.reads().stream(), code.writes().stream()));
                    for (TableName table : plan.effects().tables()) {
                        boolean writes = plan.effects().writes()
                                && catalog.relation(table.schema(), table.name())
                                        .filter(roots(code.writes().stream())::contains)
                                        .isPresent();
                        byTable.computeIfAbsent(table, absent -> new ArrayList<>())
                                .add(new Use(sql, options, calls, writes, tables));
                    }
                });
    }

    private List<Relation> roots(Stream<Relation> relations) {
        return relations.filter(Relation::isTable).map(catalog::root).distinct().toList();
    }

    private Optional<Plan> plan(String sql, PlanOptions options, Topology layout) {
        return plan(Planner.of(catalog, layout), sql, options);
    }

    /** Returns the plan of a query or a write, if it has one. */
    static Optional<Plan> plan(Planner planner, String sql, PlanOptions options) {
        // Postgres has run the statement, so it needs no checks, which its parameters' missing types could fail.
        return attempt(sql, statement -> planner.plan(statement, sql, options))
                .filter(plan -> !(plan instanceof UtilityPlan));
    }

    private static <T> Optional<T> attempt(String sql, Function<Statement, T> step) {
        try {
            List<Statement> statements = Parser.parse(sql);
            return statements.size() == 1 ? Optional.of(step.apply(statements.getFirst())) : Optional.empty();
        } catch (RefusalException | BindException | SqlSyntaxException unplanned) {
            return Optional.empty();
        }
    }
}
