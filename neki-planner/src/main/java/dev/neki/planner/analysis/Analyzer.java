package dev.neki.planner.analysis;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bind.ExpandedStatement;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.QualifiedName;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.check.CatalogNames;
import dev.neki.planner.check.StatementRules;
import dev.neki.planner.check.UtilityStatements;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.typing.FormatType;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Analyzes queries, writes, COPY, TRUNCATE and CREATE TABLE AS against a catalog. It needs no topology, does no I/O, and is thread-safe.
 *
 * <pre>{@code
 * Analyzer.of(Catalog.fromDdl(ddl)).analyze("SELECT name FROM customers WHERE id = $1").parameters();   // [bigint]
 * }</pre>
 *
 * It throws {@link BindException} for a statement whose names or types Postgres would reject, and with SQLSTATE 0A000 for one that
 * it cannot analyze. It checks no privileges, and only some literals.
 */
public final class Analyzer {
    private final Catalog catalog;
    private final List<String> pathElements;
    private final Binder binder;

    private Analyzer(Catalog catalog, List<String> pathElements, String role) {
        this.catalog = catalog;
        this.pathElements = List.copyOf(pathElements);
        this.binder = new Binder(catalog, catalog.searchPath(pathElements, role), role);
    }

    /** Returns an analyzer for a new session of the role {@code postgres}. */
    public static Analyzer of(Catalog catalog) {
        return new Analyzer(catalog, PlanOptions.DEFAULT.searchPath(), PlanOptions.DEFAULT.role());
    }

    /** Returns an analyzer for these elements of {@code search_path}, unquoted. */
    public Analyzer withSearchPath(List<String> elements) {
        return new Analyzer(catalog, elements, binder.role());
    }

    /** Returns an analyzer for another role, which decides what {@code $user} means and which policies apply. */
    public Analyzer withRole(String role) {
        return new Analyzer(catalog, pathElements, role);
    }

    /** Parses and analyzes one statement. */
    public Analysis analyze(String sql) {
        return analyze(only(sql), List.of());
    }

    /**
     * Analyzes a statement that is already parsed.
     *
     * @param parameterTypes the OID of each parameter's type; those that are 0 or missing are inferred
     */
    public Analysis analyze(Statement statement, List<Integer> parameterTypes) {
        try {
            if (!UtilityStatements.isOne(statement)) {
                return analyzeDml(statement, parameterTypes);
            }
            CatalogNames names = new CatalogNames(catalog, binder.searchPath());
            return new BulkStatements(names, creationSchema(), inner -> analyzeDml(inner, parameterTypes))
                    .analyze(statement);
        } catch (BindException error) {
            if (error.isUndefinedName() && !catalog.omissions().isEmpty()) {
                throw BindException.refusal(
                        error.getMessage() + ", unless in what the catalog lacks: "
                                + String.join(", ", catalog.omissions()),
                        "Load the catalog from a database that has the schema.");
            }
            throw error;
        }
    }

    private Analysis analyzeDml(Statement statement, List<Integer> parameterTypes) {
        ExpandedStatement expanded = binder.expand(statement, parameterTypes);
        BoundStatement bound = expanded.statement();
        new StatementRules(binder).check(statement, bound);
        Lineage lineage = new Lineage(catalog, expanded.viewRows());
        lineage.trace(bound.root());
        List<ResultColumn> columns = new ArrayList<>();
        for (Column output : bound.outputs()) {
            Lineage.Fact fact = lineage.read(output);
            columns.add(new ResultColumn(
                    bound.names().get(columns.size()),
                    output.type().isInferred()
                            ? typeName(catalog.baseType(output.type().oid()).oid())
                            : null,
                    fact.nullable(),
                    sorted(fact.sources())));
        }
        expanded.implied().forEach(lineage::trace);
        List<@Nullable String> parameters = new ArrayList<>();
        bound.parameters().forEach(type -> parameters.add(typeName(type.oid())));
        return new Analysis(
                names(expanded.read().stream().filter(relation -> !isExpanded(relation))),
                names(expanded.written().stream()
                        .filter(relation ->
                                !isExpanded(relation) || lineage.targets().contains(relation))),
                names(Stream.concat(expanded.read().stream(), expanded.written().stream())
                        .filter(Analyzer::isExpanded)),
                sorted(lineage.columnsRead()),
                sorted(lineage.columnsWritten()),
                lineage.functions().stream().sorted().toList(),
                Collections.unmodifiableList(parameters),
                List.copyOf(columns));
    }

    /**
     * Returns an upper bound on what any one statement does, together with the functions, triggers and foreign keys that it sets off.
     * With {@link Footprint.Trait#UNREADABLE}, some of that code is computed or opaque and may do anything.
     */
    public Footprint footprint(String sql) {
        return new Footprints(new Placements(catalog, Topology.ofShards(1)), binder.searchPath(), binder.role())
                .ofSyntax(only(sql));
    }

    /** The binder's path also has the schemas that Postgres searches unasked, and in which it creates nothing. */
    private @Nullable String creationSchema() {
        return pathElements.stream()
                .map(name -> name.equals("$user") ? binder.role() : name)
                .filter(name ->
                        name.equals(PgSchema.TEMPORARY) || binder.searchPath().contains(name))
                .findFirst()
                .orElse(null);
    }

    private static Statement only(String sql) {
        List<Statement> statements = Parser.parse(sql);
        if (statements.size() != 1) {
            throw new BindException(
                    BindException.SYNTAX_ERROR,
                    "an analysis is of one statement, and this text has " + statements.size());
        }
        return statements.getFirst();
    }

    /** The catalog has no definitions of the system's views, so they count as tables. */
    private static boolean isExpanded(Relation relation) {
        return relation.kind() == Relation.Kind.VIEW && relation.viewSql() != null;
    }

    private @Nullable String typeName(int oid) {
        return oid == 0 || oid == Oid.UNKNOWN ? null : new FormatType(catalog, binder.searchPath()).of(oid);
    }

    private static List<QualifiedName> names(Stream<Relation> relations) {
        return relations.map(QualifiedName::of).distinct().sorted().toList();
    }

    private static List<ColumnName> sorted(Set<ColumnName> columns) {
        return columns.stream().sorted().toList();
    }
}
