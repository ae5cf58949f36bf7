/** Binds and plans Postgres statements for a sharded cluster, with no I/O. */
module dev.neki.planner {
    requires transitive dev.neki.eval;
    requires transitive dev.neki.parser;
    requires transitive dev.neki.topology;
    requires com.fasterxml.jackson.databind;
    requires static org.jspecify;

    exports dev.neki.planner;
    exports dev.neki.planner.analysis;
    exports dev.neki.planner.catalog;
    exports dev.neki.planner.clock;
    exports dev.neki.planner.footprint;
    exports dev.neki.planner.keys;
    exports dev.neki.planner.plan;
    exports dev.neki.planner.plan.write;
    exports dev.neki.planner.schema;
    exports dev.neki.planner.template;

    opens dev.neki.planner.catalog to
            com.fasterxml.jackson.databind;

    uses dev.neki.planner.catalog.DdlReader;

    provides dev.neki.planner.catalog.DdlReader with
            dev.neki.planner.schema.DdlCatalogReader;
}
