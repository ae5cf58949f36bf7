package dev.neki.server.engine.virtualcatalog;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Update;
import dev.neki.parser.ast.ValueFunction;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A statement with replacements in place of the originals.
 *
 * @param original the statement before that, with the views written out that have originals
 * @param reports what the replacements read
 * @param sizes the calls of size functions, as the client wrote them
 */
public record Substitution(Statement statement, Statement original, Set<String> reports, List<FunctionCall> sizes) {
    static final String SESSION = "session";
    static final String SIGNALS = "signals";
    static final String HAS_WRITTEN = "has_written";
    static final String ROW_ESTIMATES = "row_estimates";
    static final String PAGE_ESTIMATES = "page_estimates";
    static final String RESET = "reset";

    private static final Map<String, String> FUNCTIONS = Map.ofEntries(
            Map.entry("pg_backend_pid", SESSION),
            Map.entry("pg_client_encoding", SESSION),
            Map.entry("inet_client_addr", SESSION),
            Map.entry("inet_client_port", SESSION),
            Map.entry("inet_server_addr", SESSION),
            Map.entry("inet_server_port", SESSION),
            Map.entry("system_user", SESSION),
            Map.entry("current_query", "current_query"),
            Map.entry("pg_listening_channels", "pg_listening_channels"),
            Map.entry("pg_blocking_pids", "pg_blocking_pids"),
            Map.entry("pg_isolation_test_session_is_blocked", "pg_blocking_pids"),
            Map.entry("pg_lock_status", "pg_locks"),
            Map.entry("pg_prepared_statement", "pg_prepared_statements"),
            Map.entry("pg_cursor", "pg_cursors"),
            Map.entry("pg_cancel_backend", SIGNALS),
            Map.entry("pg_terminate_backend", SIGNALS));
    private static final Map<String, String> VIEWS = Map.of(
            "pg_stat_activity",
            "pg_stat_activity",
            "pg_locks",
            "pg_locks",
            "pg_stat_ssl",
            "pg_stat_ssl",
            "pg_prepared_statements",
            "pg_prepared_statements",
            "pg_cursors",
            "pg_cursors",
            "pg_settings",
            SESSION);

    /**
     * Returns the substitution, or null if the statement names no original.
     *
     * @param ownSettings the names of the settings that the router keeps to itself
     */
    public static @Nullable Substitution of(Statement statement, Names names, Set<String> ownSettings) {
        Schema schema = names.schema();
        List<String> path = names.path();
        Rewriter rewriter = new Rewriter(statement, schema, path, ownSettings);
        SessionViews views = new SessionViews(
                names,
                rewriter::relation,
                query -> !new Rewriter(query, schema, path, ownSettings)
                        .asWritten(query)
                        .equals(query));
        // A materialized view would keep the filters in its definition.
        boolean stored = statement instanceof CreateTableAs create && create.materializedView();
        Statement expanded = stored ? statement : views.expand(statement);
        Statement visible = stored ? statement : new Rewriter(expanded, schema, path, ownSettings).asWritten(expanded);
        Statement rewritten =
                EncodingGuard.addTo((Statement) Trees.rewrite(visible, rewriter::replace), visible, names);
        return rewritten.equals(statement) && !rewriter.reports.contains(RESET)
                ? null
                : new Substitution(rewritten, visible, Set.copyOf(rewriter.reports), List.copyOf(rewriter.sizes));
    }

    /** Returns the string that an expression is, perhaps under casts. */
    static @Nullable String constant(Expression expression) {
        Expression inner = expression;
        while (inner instanceof Cast cast) {
            inner = cast.operand();
        }
        return inner instanceof Literal literal && literal.kind() == Literal.Kind.STRING ? literal.value() : null;
    }

    private static final class Rewriter {
        private final Set<String> reports = new HashSet<>();
        private final List<FunctionCall> sizes = new ArrayList<>();
        private final Set<String> hidden = new HashSet<>();
        private final Statement statement;
        private final Schema schema;
        private final List<String> path;
        private final Set<String> ownSettings;
        private final CodeAsWritten code;
        private final boolean hasShards;

        Rewriter(Statement statement, Schema schema, List<String> path, Set<String> ownSettings) {
            this.statement = statement;
            this.schema = schema;
            this.path = path;
            this.hasShards = schema.topology().shards().size() > 1;
            this.ownSettings = ownSettings;
            this.code = new CodeAsWritten(statement, schema.catalog(), hasShards, this::relation, this::isOriginal);
            Trees.findAll(statement, CommonTable.class).forEach(table -> hidden.add(table.name()));
            Trees.findAll(statement, Update.class)
                    .forEach(update -> hidden.add(update.table().name().name()));
        }

        /** Leaves out the router's objects, and what it has added to the users' code. */
        Statement asWritten(Statement statement) {
            return (Statement) Trees.rewrite(OwnObjects.hide(statement, schema.catalog(), path), code::replace);
        }

        Node replace(Node node) {
            if (node instanceof TableRef table && VIEWS.containsKey(table.name().name()) && isOriginal(table)) {
                reports.add(VIEWS.get(table.name().name()));
                return table.withName(replacement(table.name()));
            }
            if (node instanceof TableRef table
                    && table.name().name().equals(ReplicationNames.SLOTS)
                    && isOriginal(table)) {
                reports.add(ReplicationNames.SLOTS);
                return StatisticsViews.replacement(table);
            }
            if (node instanceof FunctionCall call && call.name().name().startsWith("pg_") && isOriginal(call)) {
                FunctionCall replaced = ReplicationNames.replace(call, schema, reports);
                if (!replaced.equals(call)) {
                    return replaced;
                }
            }
            if (node instanceof TableRef table && hasShards && isOriginal(table)) {
                String name = table.name().name();
                if (StatisticsViews.isOfOneServer(name)) {
                    throw StatisticsViews.refusal(name);
                }
                if (StatisticsViews.isSummed(name)) {
                    reports.add(name);
                    return StatisticsViews.replacement(table);
                }
                if (name.equals(ColumnStatisticsView.NAME)) {
                    reports.add(name);
                    return ColumnStatisticsView.replacement(table, schema.catalog());
                }
            }
            if (node instanceof FunctionTable table
                    && hasShards
                    && table.calls().size() == 1
                    && table.calls().getFirst().function() instanceof FunctionCall call
                    && call.arguments().size() == 1) {
                Optional<PgFunction> function = ofStatementStatistics(call, StatementStatisticsView.NAME);
                if (function.isPresent()) {
                    return StatementStatisticsView.replacement(table, call, function.get(), reports);
                }
            }
            if (node instanceof ValueFunction value && value.kind() == ValueFunction.Kind.SYSTEM_USER) {
                reports.add(SESSION);
                return FunctionCall.of(QualifiedName.of(Placements.INTERNAL_SCHEMA, "system_user"), List.of());
            }
            return node instanceof FunctionCall call && call.form() == FunctionCall.Form.PLAIN && call.over() == null
                    ? replace(call)
                    : node;
        }

        private Node replace(FunctionCall call) {
            String name = call.name().name();
            if (name.equals("pg_log_backend_memory_contexts") && isOriginal(call)) {
                throw PostgresException.unsupported(
                        "the router's process ids name clients, which have no backend of their own",
                        "Call it on a shard.");
            }
            if (StatisticsViews.isOfOneServer(name) && hasShards && isOriginal(call)) {
                throw StatisticsViews.refusal(name);
            }
            if (FUNCTIONS.containsKey(name) && isOriginal(call)) {
                reports.add(FUNCTIONS.get(name));
                return FunctionCall.of(replacement(call.name()), call.arguments());
            }
            if (call.name().equals(replacement(QualifiedName.of("reltuples")))) {
                reports.add(ROW_ESTIMATES);
            }
            if (call.name().equals(replacement(QualifiedName.of("relpages")))) {
                reports.add(PAGE_ESTIMATES);
            }
            if (hasShards
                    && ((name.equals(StatisticsReset.OF_TABLES) && isOriginal(call))
                            || ofStatementStatistics(call, StatisticsReset.OF_STATEMENTS)
                                    .isPresent())) {
                StatisticsReset.requireAlone(call, statement);
                reports.add(RESET);
            }
            if (name.matches("(pg_current_xact_id|txid_current)_if_assigned") && hasShards && isOriginal(call)) {
                reports.add(HAS_WRITTEN);
                return FunctionCall.of(replacement(call.name()), call.arguments());
            }
            if (Sizes.FUNCTIONS.contains(name) && hasShards && isOriginal(call)) {
                reports.add(name);
                sizes.add(call);
                // As a subquery, the report is read once and not for each row.
                List<Expression> arguments = new ArrayList<>(call.arguments());
                arguments.addFirst(Parser.parseExpression("(SELECT __neki.report('" + name + "'))"));
                return FunctionCall.of(replacement(call.name()), arguments);
            }
            if (name.equals("set_config") && hasComputedName(call) && isOriginal(call)) {
                List<Expression> arguments = new ArrayList<>(call.arguments());
                arguments.set(
                        0,
                        FunctionCall.of(
                                QualifiedName.of(Placements.INTERNAL_SCHEMA, "setting_name"),
                                List.of(arguments.getFirst())));
                return FunctionCall.of(call.name(), arguments);
            }
            if (name.equals("current_setting") && !call.arguments().isEmpty() && isOriginal(call)) {
                String setting = constant(call.arguments().getFirst());
                if (setting == null || ownSettings.contains(setting.toLowerCase(Locale.ROOT))) {
                    reports.add(SESSION);
                    return FunctionCall.of(replacement(call.name()), call.arguments());
                }
            }
            return call;
        }

        /** Returns the function of {@code pg_stat_statements} that has a name, if this is a call of it. */
        private Optional<PgFunction> ofStatementStatistics(FunctionCall call, String name) {
            String given = call.name().schema();
            return call.name().name().equals(name)
                    ? StatementStatisticsView.function(schema.catalog(), name)
                            .filter(function -> (given == null ? path : List.of(given)).contains(function.schema()))
                    : Optional.empty();
        }

        /** The router finds a parameter's value by itself. */
        private static boolean hasComputedName(FunctionCall call) {
            return call.arguments().size() == 3
                    && constant(call.arguments().getFirst()) == null
                    && !(call.arguments().getFirst() instanceof Parameter);
        }

        private Optional<Relation> relation(TableRef table) {
            QualifiedName name = table.name();
            if (name.schema() != null) {
                return schema.catalog().relation(name.schema(), name.name());
            }
            return hidden.contains(name.name())
                    ? Optional.empty()
                    : schema.catalog().relation(path, name.name());
        }

        private boolean isOriginal(TableRef table) {
            QualifiedName name = table.name();
            return !hidden.contains(name.name())
                    && (name.schema() == null
                            ? schema.catalog()
                                    .relation(path, name.name())
                                    .filter(Relation::isSystem)
                                    .isPresent()
                            : name.isSystem());
        }

        private boolean isOriginal(FunctionCall call) {
            QualifiedName name = call.name();
            return name.schema() == null
                    ? schema.catalog().functions(name.name()).stream()
                            .noneMatch(function -> !function.isBuiltIn() && path.contains(function.schema()))
                    : name.isSystem();
        }

        private static QualifiedName replacement(QualifiedName original) {
            return QualifiedName.of(Placements.INTERNAL_SCHEMA, original.name());
        }
    }
}
