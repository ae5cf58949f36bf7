package dev.neki.planner.analysis;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.IntoClause;
import dev.neki.parser.ast.Persistence;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Truncate;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.QualifiedName;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.check.CatalogNames;
import dev.neki.planner.check.MaintenanceRules;
import dev.neki.planner.check.Rejections;
import dev.neki.planner.check.UtilityStatements;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Analyzes the utility statements that read or write rows: COPY, TRUNCATE, CREATE TABLE AS and SELECT INTO.
 *
 * @param creationSchema where a table goes whose name has no schema; null if the search path has no such schema
 * @param queries analyzes a query or a write
 */
record BulkStatements(CatalogNames names, @Nullable String creationSchema, Function<Statement, Analysis> queries) {
    Analysis analyze(Statement statement) {
        new MaintenanceRules(names).check(statement);
        return switch (statement) {
            case Copy copy when copy.query() != null -> queries.apply(copy.query());
            case Copy copy -> copy(copy, Objects.requireNonNull(copy.table()));
            case Truncate truncate -> writing(emptiedBy(truncate), List.of(), List.of());
            case CreateTableAs create
            when create.source() instanceof Query source ->
                storing(queries.apply(source), create.table(), create.persistence(), create.columns());
            case Query query -> {
                IntoClause into = Trees.findAll(query, IntoClause.class).getFirst();
                Analysis source = queries.apply(UtilityStatements.inner(query).orElseThrow());
                yield storing(source, into.table(), into.persistence(), List.of());
            }
            default ->
                throw BindException.refusal(
                        "only queries, writes, COPY, TRUNCATE and CREATE TABLE AS can be analyzed",
                        "Analyze the query inside the statement, or take its footprint.");
        };
    }

    /** COPY sees only the table itself, fires no rules, and leaves out generated columns. */
    private Analysis copy(Copy copy, TableRef name) {
        Relation table = names.relation(name.name());
        List<String> columns = copy.columns().isEmpty()
                ? table.columns().stream()
                        .filter(column -> !column.isGenerated())
                        .map(Attribute::name)
                        .toList()
                : copy.columns();
        List<SelectItem> items = columns.stream()
                .map(column -> new SelectItem(ColumnRef.of(column), null))
                .toList();
        Analysis rows = queries.apply(Select.of(items, List.of(name.withOnly(true)), copy.where()));
        if (!copy.from()) {
            return rows;
        }
        QualifiedName target = QualifiedName.of(table);
        return writing(
                List.of(target), columnsOf(target, columns), copy.where() == null ? List.of() : rows.functions());
    }

    /** With CASCADE, a table whose foreign key refers to an emptied table is emptied too. */
    private List<QualifiedName> emptiedBy(Truncate truncate) {
        Catalog catalog = names.catalog();
        List<Relation> named = new ArrayList<>();
        List<Relation> emptied = new ArrayList<>();
        for (TableRef name : truncate.tables()) {
            named.add(names.relation(name.name()));
            emptied.addAll(name.only() ? List.of(named.getLast()) : catalog.withDescendants(named.getLast()));
        }
        for (int index = 0; truncate.cascade() && index < emptied.size(); index++) {
            for (ForeignKey key : catalog.foreignKeysTo(emptied.get(index))) {
                Relation referrer = catalog.relation(key.relation());
                if (!emptied.contains(referrer)) {
                    named.add(referrer);
                    emptied.addAll(
                            referrer.kind() == Relation.Kind.PARTITIONED_TABLE
                                    ? catalog.withDescendants(referrer)
                                    : List.of(referrer));
                }
            }
        }
        return named.stream().map(QualifiedName::of).distinct().sorted().toList();
    }

    /** Adds the new table to the analysis of its query, whose first columns take the given names. */
    private Analysis storing(Analysis query, TableRef table, Persistence persistence, List<String> given) {
        Rejections.rejectIf(
                given.size() > query.columns().size(),
                BindException.SYNTAX_ERROR,
                "too many column names were specified");
        String schema = table.name().schema() != null
                ? table.name().schema()
                : persistence == Persistence.TEMPORARY ? PgSchema.TEMPORARY : creationSchema;
        if (schema == null) {
            throw new BindException(BindException.UNDEFINED_SCHEMA, "no schema has been selected to create in");
        }
        QualifiedName target = new QualifiedName(schema, table.name().name());
        List<ResultColumn> columns = new ArrayList<>(query.columns());
        for (int index = 0; index < given.size(); index++) {
            ResultColumn column = columns.get(index);
            columns.set(index, new ResultColumn(given.get(index), column.type(), column.nullable(), column.sources()));
        }
        List<ColumnName> stored =
                columnsOf(target, columns.stream().map(ResultColumn::name).toList());
        return new Analysis(
                query.reads(),
                Stream.concat(query.writes().stream(), Stream.of(target))
                        .sorted()
                        .toList(),
                query.views(),
                query.columnsRead(),
                Stream.concat(query.columnsWritten().stream(), stored.stream())
                        .sorted()
                        .toList(),
                query.functions(),
                query.parameters(),
                List.copyOf(columns));
    }

    private static Analysis writing(
            List<QualifiedName> tables, List<ColumnName> columns, List<QualifiedName> functions) {
        return new Analysis(List.of(), tables, List.of(), List.of(), columns, functions, List.of(), List.of());
    }

    private static List<ColumnName> columnsOf(QualifiedName table, List<String> columns) {
        return columns.stream()
                .map(column -> new ColumnName(table, column))
                .sorted()
                .toList();
    }
}
