package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.DUPLICATE_COLUMN;
import static dev.neki.planner.check.Rejections.INVALID_PARAMETER_VALUE;
import static dev.neki.planner.check.Rejections.NOT_IN_PREREQUISITE_STATE;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.INVALID_COLUMN_REFERENCE;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.UNDEFINED_OBJECT;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Lock;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.Option;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Truncate;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;

/** Checks the tables and the options of COPY, TRUNCATE, LOCK, VACUUM and the other statements of maintenance. */
public record MaintenanceRules(CatalogNames names) {
    private static final Set<String> COPY_OPTIONS = Set.of(
            "format",
            "freeze",
            "delimiter",
            "null",
            "default",
            "header",
            "quote",
            "escape",
            "force_quote",
            "force_not_null",
            "force_null",
            "convert_selectively",
            "on_error",
            "reject_limit",
            "encoding",
            "log_verbosity");
    private static final Set<String> CSV_OPTIONS =
            Set.of("quote", "escape", "force_quote", "force_not_null", "force_null");
    private static final Set<String> ANALYZE_OPTIONS = Set.of("verbose", "skip_locked", "buffer_usage_limit");
    private static final Set<String> VACUUM_OPTIONS = Set.of(
            "verbose",
            "skip_locked",
            "buffer_usage_limit",
            "analyze",
            "freeze",
            "full",
            "disable_page_skipping",
            "index_cleanup",
            "process_main",
            "process_toast",
            "truncate",
            "parallel",
            "skip_database_stats",
            "only_database_stats");

    /** Throws {@code BindException} with Postgres's SQLSTATE. */
    public void check(Statement statement) {
        switch (statement) {
            case Copy copy -> check(copy);
            case Truncate truncate -> check(truncate);
            case Lock lock ->
                lock.tables()
                        .forEach(table -> relation(
                                table, "lock", found -> found.isTable() || found.kind() == Relation.Kind.VIEW));
            case MaintenanceStatement.RefreshMaterializedView refresh -> check(refresh);
            case MaintenanceStatement.Vacuum vacuum -> check(vacuum.options(), VACUUM_OPTIONS, vacuum.targets());
            case MaintenanceStatement.Analyze analyze -> check(analyze.options(), ANALYZE_OPTIONS, analyze.targets());
            case MaintenanceStatement.Cluster cluster
            when cluster.table() != null -> {
                names.requireRelationOrIndex(cluster.table().name());
                names.findRelation(cluster.table().name())
                        .filter(table -> cluster.index() != null && !table.isSystem())
                        .ifPresent(table -> rejectIf(
                                table.indexes().stream()
                                        .noneMatch(index -> index.name().equals(cluster.index())),
                                UNDEFINED_OBJECT,
                                "index \"%s\" for table \"%s\" does not exist",
                                cluster.index(),
                                table.name()));
            }
            case MaintenanceStatement.Reindex reindex
            when reindex.name() != null -> {
                switch (reindex.scope()) {
                    case INDEX, TABLE -> names.requireRelationOrIndex(reindex.name());
                    case SCHEMA -> names.requireSchema(reindex.name().name());
                    case SYSTEM, DATABASE -> {}
                }
            }
            default -> {}
        }
    }

    private void check(Copy copy) {
        if (copy.table() != null) {
            Relation table =
                    relation(copy.table(), copy.from() ? "copy to" : "copy from", found -> switch (found.kind()) {
                        case TABLE, CONNECTOR_TABLE -> true;
                        case PARTITIONED_TABLE, FOREIGN_TABLE -> copy.from();
                        case MATERIALIZED_VIEW -> !copy.from();
                        case VIEW -> copy.from() && !found.triggers().isEmpty();
                        case SEQUENCE, COMPOSITE_TYPE -> false;
                    });
            copy.columns()
                    .forEach(column -> rejectIf(
                            CatalogNames.column(table, column).isGenerated(),
                            INVALID_COLUMN_REFERENCE,
                            "column \"%s\" is a generated column",
                            column));
            Rejections.rejectRepeats(copy.columns(), DUPLICATE_COLUMN, "column");
        }
        requireKnown(copy.options(), COPY_OPTIONS);
        Rejections.rejectRepeats(copy.options().stream().map(Option::name).toList(), SYNTAX_ERROR, "option");
        String format = Option.find(copy.options(), "format").map(Option::text).orElse("text");
        rejectIf(
                !Set.of("text", "csv", "binary").contains(format),
                INVALID_PARAMETER_VALUE,
                "COPY format \"%s\" not recognized",
                format);
        copy.options()
                .forEach(option -> rejectIf(
                        CSV_OPTIONS.contains(option.name()) && !format.equals("csv"),
                        NOT_SUPPORTED,
                        "COPY %s requires CSV mode",
                        option.name().toUpperCase(Locale.ROOT)));
        Option.find(copy.options(), "delimiter")
                .map(Option::text)
                .ifPresent(delimiter -> rejectIf(
                        delimiter.length() != 1, NOT_SUPPORTED, "COPY delimiter must be a single one-byte character"));
    }

    private void check(Truncate truncate) {
        Catalog catalog = names.catalog();
        Set<Relation> emptied = new HashSet<>();
        for (TableRef name : truncate.tables()) {
            Relation table = relation(
                    name,
                    "truncate",
                    found -> found.isTable()
                            || found.kind() == Relation.Kind.FOREIGN_TABLE
                            || found.kind() == Relation.Kind.CONNECTOR_TABLE);
            rejectIf(
                    name.only() && table.kind() == Relation.Kind.PARTITIONED_TABLE,
                    WRONG_OBJECT_TYPE,
                    "cannot truncate only a partitioned table");
            emptied.addAll(name.only() ? List.of(table) : catalog.withDescendants(table));
        }
        emptied.stream()
                .flatMap(table -> catalog.foreignKeysTo(table).stream())
                .map(key -> catalog.relation(key.relation()))
                .forEach(referrer -> rejectIf(
                        !truncate.cascade() && !emptied.contains(referrer),
                        NOT_SUPPORTED,
                        "cannot truncate a table referenced in a foreign key constraint of \"%s\"",
                        referrer.name()));
    }

    private void check(MaintenanceStatement.RefreshMaterializedView refresh) {
        Relation view = relation(
                refresh.view(), "refresh", found -> found.isTable() || found.kind() == Relation.Kind.MATERIALIZED_VIEW);
        rejectIf(view.isTable(), NOT_SUPPORTED, "\"%s\" is not a materialized view", view.name());
        rejectIf(
                refresh.concurrently() && !refresh.withData(),
                SYNTAX_ERROR,
                "REFRESH options CONCURRENTLY and WITH NO DATA cannot be used together");
        rejectIf(
                refresh.concurrently() && view.uniqueIndexes().stream().noneMatch(Index::isPlain),
                NOT_IN_PREREQUISITE_STATE,
                "cannot refresh materialized view \"%s\" concurrently: it has no unique index of plain columns",
                view.name());
    }

    private void check(List<Option> options, Set<String> known, List<MaintenanceStatement.Target> targets) {
        requireKnown(options, known);
        for (MaintenanceStatement.Target target : targets) {
            names.requireRelationOrIndex(target.table().name());
            names.findRelation(target.table().name())
                    .ifPresent(table -> target.columns().forEach(column -> CatalogNames.column(table, column)));
        }
    }

    private static void requireKnown(List<Option> options, Set<String> known) {
        options.forEach(option ->
                rejectIf(!known.contains(option.name()), SYNTAX_ERROR, "option \"%s\" not recognized", option.name()));
    }

    private Relation relation(TableRef name, String verb, Predicate<Relation> fits) {
        Relation relation = names.relation(name.name());
        rejectIf(
                !fits.test(relation),
                WRONG_OBJECT_TYPE,
                "cannot %s %s \"%s\"",
                verb,
                Rejections.words(relation.kind()),
                relation.name());
        return relation;
    }
}
