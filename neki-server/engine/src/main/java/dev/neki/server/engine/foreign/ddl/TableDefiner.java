package dev.neki.server.engine.foreign.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.ForeignDataStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.ddl.Broadcast;
import dev.neki.server.engine.ddl.SchemaEditor;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.foreign.Definitions;
import dev.neki.server.engine.foreign.Pushdown;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.ForeignColumn;
import dev.neki.sidecar.connector.ForeignTable;
import dev.neki.sidecar.connector.ListedTable;
import dev.neki.sidecar.connector.Source;
import dev.neki.sidecar.connector.TableDescription;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Makes and completes foreign tables from what their connector says: columns, and estimates for the planner. */
final class TableDefiner {
    private static final int MAX_NAME_BYTES = 63;
    private static final Set<String> FAULTS_OF_DEFINITION =
            Set.of(ConnectorException.INVALID_OPTION, SqlState.INSUFFICIENT_PRIVILEGE);

    private final Connectors connectors;
    private final ExecutionContext context;
    private final Estimator estimator;

    TableDefiner(Connectors connectors, Schemas schemas, ExecutionContext context) {
        this.connectors = connectors;
        this.context = context;
        this.estimator = new Estimator(schemas, context);
    }

    /** Returns the connectors' tables that an earlier catalog lacks. */
    List<Relation> madeSince(Catalog before) {
        return context.schema().catalog().userObjects().relations().stream()
                .filter(table -> table.kind() == Relation.Kind.CONNECTOR_TABLE
                        && before.findRelation(table.oid()).isEmpty())
                .toList();
    }

    /** Gives a new table its source's columns if it has none. One that has needs no source yet, as in Postgres. */
    void complete(Relation relation) {
        ForeignTable table = definition(relation);
        TableDescription description;
        try {
            description = describe(table);
        } catch (PostgresException failure) {
            context.checkCanceled();
            if (relation.columns().isEmpty() || FAULTS_OF_DEFINITION.contains(failure.sqlState())) {
                throw failure;
            }
            context.client().notice(failure.diagnostic().withSeverity(Diagnostic.Severity.WARNING));
            return;
        }
        if (relation.columns().isEmpty() && !description.columns().isEmpty()) {
            define(List.of("ALTER FOREIGN TABLE " + Names.sql(relation) + " "
                    + description.columns().stream()
                            .map(column -> "ADD " + declaration(column))
                            .collect(joining(", "))));
            Relation filled = context.schema().catalog().relation(relation.oid());
            estimator.store(filled, description.columns(), description);
        } else {
            estimator.store(relation, table.columns(), description);
        }
    }

    void analyze(Relation relation) {
        if (context.schema().catalog().hasPrivilegesOf(context.frame().role(), relation.owner())) {
            ForeignTable table = definition(relation);
            estimator.store(relation, table.columns(), describe(table));
        } else {
            context.client()
                    .notice(Diagnostic.warning(
                            SqlState.WARNING, "permission denied to analyze \"" + relation.name() + "\", skipping it"));
        }
    }

    void importSchema(ForeignDataStatement.ImportSchema request, Source source) {
        checkRights(request);
        Map<String, String> options = new HashMap<>();
        request.options().forEach(option -> options.put(option.name(), requireNonNull(option.value())));
        Set<String> named =
                request.tables().stream().map(table -> table.name().name()).collect(Collectors.toSet());
        List<String> statements = new ArrayList<>();
        List<TableDescription> descriptions = new ArrayList<>();
        for (ListedTable listed : connectors.call(
                source,
                context,
                (connector, cancellation) ->
                        connector.listTables(source, request.remoteSchema(), options, cancellation))) {
            if (named.isEmpty() || named.contains(listed.name()) != request.except()) {
                TableDescription description = describe(
                        new ForeignTable(source, request.localSchema(), listed.name(), listed.options(), List.of()));
                descriptions.add(description);
                statements.add("CREATE FOREIGN TABLE %s (%s) SERVER %s%s"
                        .formatted(
                                QualifiedName.of(request.localSchema(), listed.name())
                                        .toSql(),
                                description.columns().stream()
                                        .map(TableDefiner::declaration)
                                        .collect(joining(", ")),
                                Quoting.identifier(request.server()),
                                options(listed.options())));
            }
        }
        if (!statements.isEmpty()) {
            Catalog before = context.schema().catalog();
            define(statements);
            List<Relation> made = madeSince(before).stream()
                    .filter(table -> table.schema().equals(request.localSchema()))
                    .sorted(Comparator.comparing(Relation::oid, Integer::compareUnsigned))
                    .toList();
            for (int index = 0; index < made.size(); index++) {
                estimator.store(made.get(index), descriptions.get(index).columns(), descriptions.get(index));
            }
        }
    }

    /** Comes before the source is asked anything. */
    private void checkRights(ForeignDataStatement.ImportSchema request) {
        String sql =
                "SELECT pg_catalog.has_server_privilege($1::pg_catalog.text, 'USAGE'), pg_catalog.has_schema_privilege($2::pg_catalog.text, 'CREATE')";
        ShardCall call = ShardCall.read(
                context.schema().topology().authoritativeShard(),
                sql,
                Bindings.ofText(request.server(), request.localSchema()));
        int denied = context.shards().run(call).text().getFirst().indexOf("f");
        if (denied >= 0) {
            throw new PostgresException(
                    SqlState.INSUFFICIENT_PRIVILEGE,
                    "permission denied for "
                            + (denied == 0 ? "foreign server " + request.server() : "schema " + request.localSchema()));
        }
    }

    private ForeignTable definition(Relation relation) {
        return Definitions.table(relation.oid(), context.frame().role(), List.of(), context);
    }

    private TableDescription describe(ForeignTable table) {
        try {
            return connectors.call(
                    table.source(), context, (connector, cancellation) -> connector.describeTable(table, cancellation));
        } catch (PostgresException failure) {
            throw Pushdown.about(table, "", failure);
        }
    }

    private void define(List<String> statements) {
        String script = String.join(";\n", statements);
        new SchemaEditor(context)
                .edit(Parser.parse(script), keys -> new Broadcast(context).everywhere(script, ShardCall.Trait.WRITES));
    }

    /** The type is a connector's text, so it is parsed and printed. A name that Postgres would cut is kept in an option. */
    private static String declaration(ForeignColumn column) {
        return Quoting.identifier(column.name()) + " "
                + Parser.parseTypeName(column.type()).toSql()
                + options(
                        column.name().getBytes(UTF_8).length > MAX_NAME_BYTES
                                ? Map.of("column_name", column.name())
                                : Map.of())
                + (column.notNull() ? " NOT NULL" : "");
    }

    private static String options(Map<String, String> options) {
        return options.isEmpty()
                ? ""
                : new TreeMap<>(options)
                        .entrySet().stream()
                                .map(option ->
                                        Quoting.identifier(option.getKey()) + " " + Quoting.string(option.getValue()))
                                .collect(joining(", ", " OPTIONS (", ")"));
    }
}
