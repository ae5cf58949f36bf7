package dev.neki.server.workflows.advice;

import dev.neki.pgwire.Diagnostic;
import dev.neki.planner.catalog.QualifiedName;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TableStatistics;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Tells a client that shards a table what {@code neki check} would tell of that table. */
public record PlacementNotices(ExecutionContext context) {
    /** The SQLSTATE of these notices, by which a program can tell them from those of its own code. */
    public static final String SQL_STATE = "01N01";

    /** Returns the notices for giving a table a shard key. Call it before the rows move, while the statistics are whole. */
    public List<Diagnostic> ofSharding(Relation table, List<String> key) {
        Schema now = context.schema();
        String level = ReportSettings.ask(context, "SELECT pg_catalog.current_setting('client_min_messages')")
                .value();
        if (now.topology().shards().size() == 1 || level.equals("warning") || level.equals("error")) {
            return List.of();
        }
        Survey survey = survey(table);
        Topology wanted = now.topology().withSharded(survey.nameOf(table), key);
        Schema after = survey.under(wanted);
        TableFindings keys = new TableFindings(survey, after);
        CodeFindings code = new CodeFindings(survey, after);
        return Stream.of(
                        keys.of(table),
                        now.catalog().foreignKeysTo(table).stream().flatMap(keys::of),
                        code.of(table),
                        code.using(table))
                .flatMap(some -> some)
                .distinct()
                .map(finding -> new Diagnostic(Diagnostic.Severity.NOTICE, SQL_STATE, finding.message(), Map.of())
                        .withHint(finding.hint()))
                .toList();
    }

    /** Only a table that is all on the authoritative shard has its values there. */
    private Survey survey(Relation table) {
        Schema schema = context.schema();
        boolean isWhole = schema.placements()
                .of(table)
                .shards()
                .equals(List.of(schema.topology().authoritativeShard()));
        Names names = Names.of(context);
        if (!isWhole) {
            return new Survey(schema.catalog(), names.role(), names.searchPath(), List.of(), any -> Map.of(), Map.of());
        }
        String rows = "SELECT reltuples FROM pg_catalog.pg_class WHERE oid OPERATOR(pg_catalog.=) $1";
        TableStatistics size = TableStatistics.ofRows(Math.max(
                0,
                Double.parseDouble(ReportSettings.ask(context, rows, Integer.toUnsignedString(table.oid()))
                        .value())));
        return new Survey(
                schema.catalog().withStatistics(Map.of(QualifiedName.of(table), size)),
                names.role(),
                names.searchPath(),
                List.of(),
                ColumnValues.readBy(sql -> ReportSettings.ask(context, sql).text()),
                Map.of());
    }
}
