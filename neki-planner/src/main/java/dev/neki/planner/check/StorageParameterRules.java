package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.INVALID_PARAMETER_VALUE;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.Definition;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Checks the parameters in the WITH, SET and RESET of tables, views and indexes, as Postgres 18 has them. */
final class StorageParameterRules {
    private static final double MAX = Integer.MAX_VALUE;
    private static final String BOOLEANS = "t|tr|tru|true|f|fa|fal|fals|false|y|ye|yes|n|no|on|of|off|0|1";
    private static final Predicate<String> BOOLEAN = oneOf(BOOLEANS);
    private static final Map<String, Predicate<String>> FILL_FACTOR = Map.of("fillfactor", between(10, 100));

    private static final Map<String, Predicate<String>> VACUUM = Map.ofEntries(
            Map.entry("autovacuum_enabled", BOOLEAN),
            Map.entry("autovacuum_vacuum_threshold", between(0, MAX)),
            Map.entry("autovacuum_vacuum_max_threshold", between(-1, MAX)),
            Map.entry("autovacuum_vacuum_insert_threshold", between(-1, MAX)),
            Map.entry("autovacuum_vacuum_scale_factor", between(0, 100)),
            Map.entry("autovacuum_vacuum_insert_scale_factor", between(0, 100)),
            Map.entry("autovacuum_vacuum_cost_delay", between(0, 100)),
            Map.entry("autovacuum_vacuum_cost_limit", between(1, 10_000)),
            Map.entry("autovacuum_freeze_min_age", between(0, 1e9)),
            Map.entry("autovacuum_freeze_max_age", between(100_000, 2e9)),
            Map.entry("autovacuum_freeze_table_age", between(0, 2e9)),
            Map.entry("autovacuum_multixact_freeze_min_age", between(0, 1e9)),
            Map.entry("autovacuum_multixact_freeze_max_age", between(10_000, 2e9)),
            Map.entry("autovacuum_multixact_freeze_table_age", between(0, 2e9)),
            Map.entry("log_autovacuum_min_duration", between(-1, MAX)),
            Map.entry("vacuum_index_cleanup", oneOf("auto|on|off|true|false|yes|no|0|1")),
            Map.entry("vacuum_truncate", BOOLEAN),
            Map.entry("vacuum_max_eager_freeze_failure_rate", between(0, 1)));

    private static final Map<String, Predicate<String>> TABLE = union(List.of(
            VACUUM,
            FILL_FACTOR,
            Map.of(
                    "autovacuum_analyze_threshold", between(0, MAX),
                    "autovacuum_analyze_scale_factor", between(0, 100),
                    "toast_tuple_target", between(128, MAX),
                    "parallel_workers", between(0, 1024),
                    "user_catalog_table", BOOLEAN)));

    private static final Map<String, Predicate<String>> VIEW =
            Map.of("check_option", oneOf("local|cascaded"), "security_barrier", BOOLEAN, "security_invoker", BOOLEAN);

    private static final Map<String, Map<String, Predicate<String>>> BY_INDEX_METHOD = Map.of(
            "btree",
                    union(List.of(
                            FILL_FACTOR,
                            Map.of(
                                    "deduplicate_items",
                                    BOOLEAN,
                                    "vacuum_cleanup_index_scale_factor",
                                    between(0, 1e10)))),
            "hash", FILL_FACTOR,
            "spgist", FILL_FACTOR,
            "gist", union(List.of(FILL_FACTOR, Map.of("buffering", oneOf("on|off|auto")))),
            "gin", Map.of("fastupdate", BOOLEAN, "gin_pending_list_limit", between(64, MAX)),
            "brin", Map.of("pages_per_range", between(1, 131_072), "autosummarize", BOOLEAN));

    private StorageParameterRules() {}

    static void check(Statement statement, CatalogNames names) {
        switch (statement) {
            case CreateTable table -> checkNewTable(table.storage().parameters(), table.partitionBy() != null);
            case CreateTableAs table -> checkNewTable(table.storage().parameters(), false);
            case CreateView view -> check(own(view.options()), VIEW);
            case CreateIndex index ->
                Optional.ofNullable(BY_INDEX_METHOD.get(Objects.requireNonNullElse(index.method(), "btree")))
                        .ifPresent(known -> check(index.storage(), known));
            case AlterTable alter ->
                names.findRelation(alter.table().name())
                        .ifPresent(relation -> Trees.findAll(alter, TableAction.SetParameters.class)
                                .forEach(set -> check(set, relation)));
            default -> {}
        }
    }

    private static void check(TableAction.SetParameters set, Relation relation) {
        if (set.reset()) {
            rejectIf(
                    set.parameters().stream().anyMatch(each -> each.value() != null),
                    SYNTAX_ERROR,
                    "RESET must not include values for parameters");
        } else if (relation.kind() == Relation.Kind.VIEW) {
            check(own(set.parameters()), VIEW);
        } else {
            checkTable(set.parameters(), relation.kind() == Relation.Kind.PARTITIONED_TABLE);
        }
    }

    private static void checkNewTable(List<Definition> given, boolean partitioned) {
        checkTable(given, partitioned);
        check(
                given.stream()
                        .filter(each -> each.namespace() != null)
                        .map(each -> new Definition(null, each.name(), each.value(), each.position()))
                        .toList(),
                VACUUM);
    }

    /** ALTER TABLE checks the parameters of the TOAST table only where there is one, so only their prefix is checked here. */
    private static void checkTable(List<Definition> given, boolean partitioned) {
        for (Definition parameter : given) {
            rejectIf(
                    parameter.namespace() != null && !parameter.namespace().equals("toast"),
                    INVALID_PARAMETER_VALUE,
                    "unrecognized parameter namespace \"%s\"",
                    parameter.namespace());
            rejectIf(
                    parameter.name().equals("oids") && parameter.isOn(),
                    NOT_SUPPORTED,
                    "tables declared WITH OIDS are not supported");
        }
        List<Definition> own =
                own(given).stream().filter(each -> !each.name().equals("oids")).toList();
        rejectIf(
                partitioned && !own.isEmpty(),
                WRONG_OBJECT_TYPE,
                "cannot specify storage parameters for a partitioned table");
        check(own, TABLE);
    }

    private static List<Definition> own(List<Definition> given) {
        return given.stream().filter(each -> each.namespace() == null).toList();
    }

    private static void check(List<Definition> given, Map<String, Predicate<String>> known) {
        Rejections.rejectRepeats(given.stream().map(Definition::name).toList(), INVALID_PARAMETER_VALUE, "parameter");
        for (Definition parameter : given) {
            Predicate<String> takes = parameter.namespace() == null ? known.get(parameter.name()) : null;
            if (takes == null) {
                throw new BindException(INVALID_PARAMETER_VALUE, "unrecognized parameter \"" + parameter.name() + "\"");
            }
            String value = parameter.text();
            rejectIf(
                    !takes.test(value),
                    INVALID_PARAMETER_VALUE,
                    "invalid value for option \"%s\": %s",
                    parameter.name(),
                    value);
        }
    }

    private static Predicate<String> oneOf(String words) {
        return Pattern.compile(words, Pattern.CASE_INSENSITIVE).asMatchPredicate();
    }

    /** Postgres rounds an integer's value, and also reads octal and hexadecimal. Those are let through. */
    private static Predicate<String> between(double least, double most) {
        return text -> {
            try {
                double value = new BigDecimal(text.strip()).doubleValue();
                return text.matches("0\\d+") || (Math.rint(value) >= least && Math.rint(value) <= most);
            } catch (NumberFormatException noDecimal) {
                return text.matches("(?i)\\s*[+-]?0x.*");
            }
        };
    }

    private static Map<String, Predicate<String>> union(List<Map<String, Predicate<String>>> parts) {
        Map<String, Predicate<String>> all = new HashMap<>();
        parts.forEach(all::putAll);
        return Map.copyOf(all);
    }
}
