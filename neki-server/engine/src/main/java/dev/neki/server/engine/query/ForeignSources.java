package dev.neki.server.engine.query;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowSource;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.ForeignRead;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Step;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.foreign.Definitions;
import dev.neki.server.engine.foreign.ForeignRows;
import dev.neki.server.engine.foreign.Pushdown;
import dev.neki.sidecar.connector.ForeignTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The foreign scans of one execution. */
final class ForeignSources {
    private final QueryRun run;
    private final Connectors connectors;
    private final Set<ForeignRead> reads = new LinkedHashSet<>();
    private final Map<ForeignRead, ForeignTable> tables = new HashMap<>();

    ForeignSources(QueryRun run, Connectors connectors) {
        this.run = run;
        this.connectors = connectors;
    }

    /** Returns a scan's rows. Its connector is called when the first is asked for. */
    RowSource source(Operator operator, Step.ForeignScan scan, List<Need> needs) {
        ForeignRead read = scan.read();
        reads.add(read);
        List<Need> all = new ArrayList<>(needs);
        all.addAll(Collections.nCopies(read.columns().size() - needs.size(), Need.NOTHING));
        Needs wanted = new Needs(all, run.parameters()).evaluates(scan.count()).evaluates(scan.offset());
        scan.filters().forEach(wanted::evaluates);
        Catalog catalog = run.context().schema().catalog();
        List<Column> layout = new ArrayList<>();
        for (String name : read.columns()) {
            int type = catalog.baseType(catalog.relation(read.table())
                            .column(name)
                            .orElseThrow()
                            .type())
                    .oid();
            layout.add(new Column(
                    type,
                    wanted.list()
                            .get(layout.size())
                            .computed(type, run.evaluation().settings())));
        }
        return new LazySource(layout.subList(0, needs.size()), List.of(), () -> {
            Pushdown pushdown = Pushdown.negotiate(
                    scan, requireNonNull(tables.get(read)), connectors, run.evaluation(), run.context());
            run.statistics(operator).requested(pushdown.splits().size(), 0);
            return ForeignRows.open(read, pushdown, layout, needs.size(), connectors, run.evaluation(), run.context());
        });
    }

    /** Reads the definitions and checks the rights, as Postgres does even for a table of which no row is wanted. */
    void prepare() {
        reads.forEach(
                read -> tables.put(read, Definitions.table(read.table(), read.role(), read.named(), run.context())));
    }
}
