package dev.neki.server.engine.virtualcatalog;

import com.google.common.base.Suppliers;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Has a statement read functions, policies, rules and checks as their author wrote them, without the wrappers of {@link
 * dev.neki.planner.clock.StoredClock}.
 *
 * <pre>
 * pg_get_functiondef(f)    =>    __neki.pg_get_functiondef(f)
 * FROM pg_proc p           =>    FROM (SELECT oid, ..., __neki.source_as_written(prosrc) AS prosrc, ... FROM pg_proc) p
 * </pre>
 *
 * A relation is replaced only if the statement may read such a column of it. {@code reltuples} and {@code relpages} of {@code pg_class} are replaced in the same way, by their sums over all shards.
 */
final class CodeAsWritten {
    private static final Set<String> PRINT_ROUTINES = Set.of(
            "pg_get_functiondef",
            "pg_get_function_sqlbody",
            "pg_get_function_arguments",
            "pg_get_function_arg_default");

    /** The columns whose trees may have wrappers, which {@code pg_get_expr} prints. */
    private static final Set<String> TREES = Set.of("polqual", "polwithcheck", "proargdefaults");

    private static final Map<String, Map<String, String>> COLUMNS = Map.of(
            "pg_catalog.pg_class",
            Map.of(
                    "reltuples",
                    "__neki.reltuples((SELECT __neki.report('" + Substitution.ROW_ESTIMATES + "')), oid, reltuples)",
                    "relpages",
                    "__neki.relpages((SELECT __neki.report('" + Substitution.PAGE_ESTIMATES + "')), oid, relpages)"),
            "pg_catalog.pg_proc",
            Map.of("prosrc", "__neki.source_as_written(prosrc)"),
            "pg_catalog.pg_policies",
            Map.of("qual", "__neki.printed_as_written(qual)", "with_check", "__neki.printed_as_written(with_check)"),
            "pg_catalog.pg_rules",
            Map.of("definition", "__neki.rule_as_written(definition)"),
            "information_schema.triggers",
            Map.of(
                    "action_statement",
                    "__neki.trigger_as_written(action_statement)::information_schema.character_data"),
            "information_schema.check_constraints",
            Map.of("check_clause", "__neki.printed_as_written(check_clause)::information_schema.character_data"),
            "information_schema.routines",
            Map.of(
                    "routine_definition",
                    "__neki.source_as_written(routine_definition)::information_schema.character_data"),
            "information_schema.parameters",
            Map.of(
                    "parameter_default",
                    "__neki.printed_as_written(parameter_default)::information_schema.character_data"));

    private static final List<String> SYSTEM_COLUMNS = List.of("tableoid", "ctid", "xmin", "xmax", "cmin", "cmax");

    private final Function<TableRef, Optional<Relation>> relations;
    private final Predicate<FunctionCall> isBuiltIn;
    private final Supplier<List<ColumnRef>> columns;
    private final Statement statement;
    private final Catalog catalog;
    private final boolean hasShards;

    private final Set<DerivedTable> replacements = new HashSet<>();

    /**
     * Takes the statement whose nodes {@link #replace} will get.
     *
     * @param relations finds the relation that a name in it means
     */
    CodeAsWritten(
            Statement statement,
            Catalog catalog,
            boolean hasShards,
            Function<TableRef, Optional<Relation>> relations,
            Predicate<FunctionCall> isBuiltIn) {
        this.hasShards = hasShards;
        this.relations = relations;
        this.isBuiltIn = isBuiltIn;
        this.statement = statement;
        this.catalog = catalog;
        this.columns = Suppliers.memoize(() -> Trees.findAll(statement, ColumnRef.class));
    }

    /** Returns what takes the place of a node whose children have been replaced, which is mostly the node itself. */
    Node replace(Node node) {
        return switch (node) {
            case FunctionCall call
            when printsCode(call)
                    && call.form() == FunctionCall.Form.PLAIN
                    && call.over() == null
                    && isBuiltIn.test(call) ->
                FunctionCall.of(
                        QualifiedName.of(Placements.INTERNAL_SCHEMA, call.name().name()), call.arguments());
            case TableRef table
            when table.sample() == null ->
                relations.apply(table).map(relation -> replace(table, relation)).orElse(table);
            // A subquery has no schema by which its columns could be named.
            case ColumnRef column
            when column.names().size() == (column.star() ? 2 : 3)
                    && COLUMNS.containsKey(String.join(".", column.names().subList(0, 2))) ->
                new ColumnRef(column.names().subList(1, column.names().size()), column.star(), column.position());
            case Select select when !replacements.isEmpty() && !select.groupBy().isEmpty() -> withDependentKeys(select);
            default -> node;
        };
    }

    private boolean printsCode(FunctionCall call) {
        String name = call.name().name();
        return switch (name) {
            case "pg_get_expr" -> TREES.stream().anyMatch(this::isNamed) || (isNamed("conbin") && checksHaveWrappers());
            case "pg_get_ruledef" -> true;
            case "pg_get_triggerdef" -> triggersHaveStandIns();
            case "pg_get_constraintdef" -> checksHaveWrappers();
            default -> PRINT_ROUTINES.contains(name) && routinesHaveWrappers();
        };
    }

    private Node replace(TableRef table, Relation relation) {
        String name = relation.schema() + "." + relation.name();
        Map<String, String> restored = COLUMNS.get(name);
        Alias alias = table.alias() == null ? Alias.of(relation.name()) : table.alias();
        if (restored == null
                || isWritten(table)
                || !mayShowWrappers(relation)
                || !(readsWholeRows(alias) || restored.keySet().stream().anyMatch(this::isNamed))) {
            return table;
        }
        // A subquery has no system columns. Those that the statement names are added, unless a star would show them.
        List<String> system = relation.kind() == Relation.Kind.TABLE
                ? SYSTEM_COLUMNS.stream().filter(this::isNamed).toList()
                : List.of();
        if (readsWholeRows(alias) && !system.isEmpty()) {
            return table;
        }
        String items = Stream.concat(relation.columns().stream().map(Attribute::name), system.stream())
                .map(column ->
                        restored.getOrDefault(column, Quoting.identifier(column)) + " AS " + Quoting.identifier(column))
                .collect(Collectors.joining(", "));
        DerivedTable replacement = new DerivedTable(
                false, (Query) Parser.parse("SELECT " + items + " FROM " + name).getFirst(), alias);
        replacements.add(replacement);
        return replacement;
    }

    /** A star inside {@code EXISTS} or a subquery shows no estimate, and should not make the router ask all shards. */
    private boolean returnsStar() {
        return statement instanceof Select select
                && select.items().stream()
                        .anyMatch(item -> item.expression() instanceof ColumnRef column && column.star());
    }

    private boolean mayShowWrappers(Relation relation) {
        return switch (relation.name()) {
            case "pg_policies", "pg_rules" -> true;
            case "triggers" -> triggersHaveStandIns();
            case "pg_class" -> hasShards && (isNamed("reltuples") || isNamed("relpages") || returnsStar());
            case "check_constraints" -> checksHaveWrappers();
            default -> routinesHaveWrappers();
        };
    }

    private boolean checksHaveWrappers() {
        return Stream.concat(
                        catalog.userObjects().relations().stream()
                                .flatMap(table -> table.checks().stream())
                                .map(Relation.Check::conditionSql),
                        catalog.userObjects().types().stream().flatMap(type -> type.checks().stream()))
                .anyMatch(check -> check.contains("__neki."));
    }

    private boolean routinesHaveWrappers() {
        return catalog.userObjects().functions().stream()
                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA))
                .anyMatch(function -> (function.body() + function.defaultsSql()).contains("__neki."));
    }

    private boolean triggersHaveStandIns() {
        return catalog.userObjects().relations().stream()
                .flatMap(table -> table.triggers().stream())
                .anyMatch(
                        trigger -> catalog.function(trigger.function()).schema().equals(Placements.INTERNAL_SCHEMA));
    }

    private boolean isWritten(TableRef table) {
        return Trees.findAll(statement, Modification.class).stream()
                .anyMatch(write -> write.table().equals(table));
    }

    private boolean isNamed(String column) {
        return columns.get().stream().anyMatch(reference -> reference.names().contains(column));
    }

    private boolean readsWholeRows(Alias alias) {
        return !alias.columns().isEmpty()
                || columns.get().stream()
                        .anyMatch(column -> column.names().isEmpty()
                                || column.names().getLast().equals(alias.name()));
    }

    /** Postgres knows that the OID of {@code pg_proc} fixes its other columns, and does not know that of a subquery. */
    private Select withDependentKeys(Select select) {
        List<Expression> keys = new ArrayList<>(select.groupBy());
        select.from().stream()
                .flatMap(item -> Trees.findAll(item, DerivedTable.class).stream())
                .forEach(table -> keys.addAll(dependentKeys(table, select.groupBy())));
        return new Select(
                select.with(),
                select.distinct(),
                select.distinctOn(),
                select.items(),
                select.into(),
                select.from(),
                select.where(),
                keys,
                select.groupDistinct(),
                select.having(),
                select.windows(),
                select.clauses());
    }

    private List<ColumnRef> dependentKeys(DerivedTable table, List<Expression> keys) {
        Alias alias = table.alias();
        if (alias == null
                || !replacements.contains(table)
                || !(keys.contains(ColumnRef.of(alias.name(), "oid")) || keys.contains(ColumnRef.of("oid")))) {
            return List.of();
        }
        return ((Select) table.query())
                .items().stream()
                        .flatMap(item -> Stream.ofNullable(item.alias()))
                        .filter(this::isNamed)
                        .map(column -> ColumnRef.of(alias.name(), column))
                        .toList();
    }
}
