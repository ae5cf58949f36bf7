package com.example.report;

import dev.neki.parser.ast.Statement;
import dev.neki.parser.script.Script;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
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

/** Lists the statements of a workload that need more than one shard. They have constants in place of parameters. */
public record CrossShardReport(Planner planner) {
    /** Takes a directory with schema.sql, topology.json and statements.sql. */
    public static void main(String[] arguments) throws IOException {
        of(Path.of(arguments[0])).forEach(System.out::println);
    }

    static List<String> of(Path workload) throws IOException {
        Catalog catalog = Catalog.fromDdl(Files.readString(workload.resolve("schema.sql")));
        Topology topology = Topology.fromJson(Files.readString(workload.resolve("topology.json")));
        CrossShardReport report = new CrossShardReport(Planner.of(catalog, topology));
        return Script.parse(Files.readString(workload.resolve("statements.sql"))).statements().stream()
                .map(Statement::toSql)
                .flatMap(sql -> report.finding(sql).map(finding -> finding + ": " + sql).stream())
                .toList();
    }

    private Optional<String> finding(String sql) {
        try {
            int shards = planner.shards(sql).size();
            return shards == 1 ? Optional.empty() : Optional.of(work(planner.plan(sql)) + " " + shards + " shards");
        } catch (RefusalException refusal) {
            return Optional.of("refused (" + refusal.getMessage() + ")");
        } catch (BindException mistake) {
            return Optional.of("invalid (" + mistake.getMessage() + ")");
        }
    }

    private static String work(Plan plan) {
        return switch (plan) {
            case RoutePlan route -> "runs on";
            case OperatorPlan operators -> "the router combines the rows of";
            case WritePlan write -> "the router takes part in a write to";
            case UtilityPlan utility -> "may use";
        };
    }
}
