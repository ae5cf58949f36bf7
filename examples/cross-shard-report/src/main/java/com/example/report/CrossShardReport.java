package com.example.report;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.UtilityPlan;
import dev.neki.planner.plan.WritePlan;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Lists the statements of a workload that one shard cannot run alone. They have constants in place of parameters. */
public record CrossShardReport(Planner planner) {
    /** Takes a directory with schema.sql, topology.json and statements.sql. */
    public static void main(String[] arguments) throws IOException {
        of(Path.of(arguments[0])).forEach(System.out::println);
    }

    static List<String> of(Path workload) throws IOException {
        Catalog catalog = Catalog.fromDdl(Files.readString(workload.resolve("schema.sql")));
        Topology topology = Topology.fromJson(Files.readString(workload.resolve("topology.json")));
        CrossShardReport report = new CrossShardReport(Planner.of(catalog, topology));
        return Parser.parse(Files.readString(workload.resolve("statements.sql"))).stream()
                .map(Statement::toSql)
                .flatMap(sql -> report.finding(sql).map(finding -> finding + ": " + sql).stream())
                .toList();
    }

    private Optional<String> finding(String sql) {
        try {
            return switch (planner.plan(sql)) {
                case RoutePlan plan -> {
                    int shards = plan.route().shards().select(Arguments.NONE).size();
                    yield shards == 1 ? Optional.empty() : Optional.of("runs on " + shards + " shards");
                }
                case OperatorPlan plan -> Optional.of("the router combines rows");
                case WritePlan plan -> Optional.of("the router takes part in the write");
                case UtilityPlan plan -> {
                    int shards = plan.shards().select(Arguments.NONE).size();
                    yield shards == 1 ? Optional.empty() : Optional.of("may use " + shards + " shards");
                }
            };
        } catch (RefusalException refusal) {
            return Optional.of("refused (" + refusal.getMessage() + ")");
        }
    }
}
