package dev.neki.server.plpgsql;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.IndexElement;
import dev.neki.parser.ast.Indirection;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.OnConflict;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Returning;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.SetOperation;
import dev.neki.parser.ast.SortKey;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which names in a statement are variables, where a column may have the same name.
 *
 * <p>The catalog rules out most conflicts. For the rest Postgres decides: it describes the statement with the names left
 * as they are, and each one that it does not find as a column is a variable.
 *
 * @param onConflict gives the value of {@code plpgsql.variable_conflict} that applies
 */
record NameResolution(
        RoutineHost host,
        Scope scope,
        ColumnConflicts known,
        SubstitutionCache rewritten,
        Supplier<String> onConflict) {
    /** Names that a statement can use although no table or column is called so. */
    private static final Set<String> IMPLICIT =
            Set.of("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid", "excluded", "old", "new");

    /** Takes the statement's own node in the code as well, under which the outcome is remembered. */
    Substitution.Bound bind(Node key, Statement statement) {
        Catalog catalog = catalog();
        if (!Substitution.takesVariables(statement)) {
            return new Substitution.Bound(statement, Bindings.NONE);
        }
        Substitution.Bound kept = rewritten.find(key, statement, scope, host.names());
        if (kept != null) {
            return kept;
        }
        Trees.findAll(statement, Insert.class).forEach(this::checkConflictTarget);
        Set<Node> columns = outputNames(statement);
        List<ColumnRef> doubtful = doubtful(statement).stream()
                .filter(each -> !columns.contains(each))
                .toList();
        Set<Node> conflicts =
                doubtful.isEmpty() ? Set.of() : known.in(key, host.names(), () -> probe(statement, doubtful, columns));
        doubtful.stream()
                .filter(conflicts::contains)
                .filter(each -> staysColumn(each, statement))
                .forEach(columns::add);
        Substitution.Bound bound = Substitution.apply(statement, scope, catalog, columns);
        // A setting decides a conflict, and may change.
        if (conflicts.isEmpty()) {
            rewritten.keep(key, statement, scope, host.names(), bound);
        }
        return bound;
    }

    /** Postgres reads the names after ON CONFLICT as expressions, so they may mean variables too. No index has a variable. */
    private void checkConflictTarget(Insert insert) {
        OnConflict clause = insert.onConflict();
        if (clause == null) {
            return;
        }
        for (IndexElement element : clause.target()) {
            String name = element.column();
            if (name != null
                    && scope.find(List.of(name), catalog()).isPresent()
                    && host.names()
                            .relation(insert.table().name())
                            .filter(table -> table.column(name).isEmpty() || !prefersColumn(name, clause.position()))
                            .isPresent()) {
                throw Errors.of(
                        "42P10", "there is no unique or exclusion constraint matching the ON CONFLICT specification");
            }
        }
    }

    private boolean staysColumn(ColumnRef reference, Statement statement) {
        Scope.Match match = Substitution.find(reference, scope, catalog()).orElseThrow();
        boolean missingField = !match.fields().isEmpty()
                && match.variable()
                        .row()
                        .field(match.fields().getFirst(), catalog())
                        .isEmpty();
        return missingField
                || sortsByStar(reference, statement)
                || prefersColumn(
                        String.join(".", reference.names()) + (reference.star() ? ".*" : ""), reference.position());
    }

    /** Settles a name that is both a column's and a variable's, or throws. */
    private boolean prefersColumn(String name, Position position) {
        String mode = onConflict.get();
        if (!mode.startsWith("use_")) {
            throw Errors.diagnostic("42702", "column reference \"" + name + "\" is ambiguous")
                    .withDetail("It could refer to either a PL/pgSQL variable or a table column.")
                    .withPosition(position.offset() + 1)
                    .toException();
        }
        return mode.equals("use_column");
    }

    /** Returns the references to variables that may be columns too. */
    private List<ColumnRef> doubtful(Statement statement) {
        Names names = host.names();
        List<FromItem> sources = Trees.findAll(statement, FromItem.class);
        Set<String> taken = new HashSet<>(IMPLICIT);
        boolean unknown = !Trees.findAll(statement, CommonTable.class).isEmpty();
        for (FromItem source : sources) {
            Alias alias = source.alias();
            if (alias != null) {
                taken.add(alias.name());
                taken.addAll(alias.columns());
            }
            if (source instanceof TableRef table) {
                taken.addAll(table.name().parts());
                names.relation(table.name()).ifPresent(relation -> {
                    taken.add(relation.schema());
                    relation.columns().forEach(column -> taken.add(column.name()));
                });
            } else {
                unknown |= !(source instanceof Join join && join.usingAlias() == null);
            }
        }
        Trees.findAll(statement, Returning.RowAlias.class).forEach(alias -> taken.add(alias.name()));
        boolean anyName = unknown;
        return sources.isEmpty()
                ? List.of()
                : Trees.findAll(statement, ColumnRef.class).stream()
                        .filter(reference -> Substitution.find(
                                        reference, scope, names.schema().catalog())
                                .isPresent())
                        .filter(reference ->
                                anyName || taken.contains(reference.names().getFirst()))
                        .toList();
    }

    /** Returns those of the doubtful references that Postgres finds as columns. */
    private Set<Node> probe(Statement statement, List<ColumnRef> doubtful, Set<Node> settled) {
        Set<Node> columns = identitySet();
        columns.addAll(doubtful);
        while (!columns.isEmpty()) {
            Substitution.Bound bound = leaving(statement, columns, settled);
            Diagnostic error = describe(bound);
            if (error == null) {
                break;
            }
            if (isNotFound(error)
                    && nodesAt(bound.statement(), error.position()).stream().anyMatch(columns::remove)) {
                continue;
            }
            // Either a column is to blame, or the statement is wrong in any case and will say so when it runs.
            if (describe(leaving(statement, Set.of(), settled)) != null) {
                columns.clear();
            } else {
                columns.removeIf(each -> !isColumnAlone(statement, each, settled));
            }
            break;
        }
        return columns;
    }

    private boolean isColumnAlone(Statement statement, Node reference, Set<Node> settled) {
        Diagnostic error = describe(leaving(statement, Set.of(reference), settled));
        return error == null || !isNotFound(error);
    }

    private static boolean isNotFound(Diagnostic error) {
        return error.sqlState().equals("42703") || error.sqlState().equals("42P01");
    }

    private Substitution.Bound leaving(Statement statement, Set<Node> columns, Set<Node> settled) {
        Set<Node> all = identitySet();
        all.addAll(columns);
        all.addAll(settled);
        return Substitution.apply(statement, scope, catalog(), all);
    }

    private @Nullable Diagnostic describe(Substitution.Bound bound) {
        Statement statement = bound.statement();
        try {
            return host.context()
                    .inSubtransaction(() -> {
                        host.describe(
                                statement, statement.toSql(), bound.bindings().types());
                        return Optional.<Diagnostic>empty();
                    })
                    .orElse(null);
        } catch (PostgresException failure) {
            if (!failure.sqlState().startsWith("42") && !failure.sqlState().startsWith("22")) {
                throw failure;
            }
            return failure.diagnostic();
        }
    }

    /** Returns the nodes that stand at a position, in characters from 1, of a statement's printed text. */
    static List<Node> nodesAt(Statement statement, int position) {
        String sql = statement.toSql();
        List<Node> nodes = Trees.findAll(statement, Node.class);
        List<Node> printed = Trees.findAll(Parser.parse(sql).getFirst(), Node.class);
        return position == 0 || nodes.size() != printed.size()
                ? List.of()
                : IntStream.range(0, nodes.size())
                        .filter(index -> printed.get(index).position().inCharacters(sql) == position)
                        .mapToObj(nodes::get)
                        .toList();
    }

    /** Returns the bare names in ORDER BY, DISTINCT ON and GROUP BY that mean a column of the result, even if they name a variable. */
    private Set<Node> outputNames(Statement statement) {
        Set<Node> references = identitySet();
        for (Query query : Trees.findAll(statement, Query.class)) {
            if (query instanceof Select select) {
                // GROUP BY prefers a column of the input.
                Stream<? extends Node> groupKeys = select.groupBy().stream()
                        .filter(key -> select.from().stream()
                                .flatMap(this::columnsOf)
                                .noneMatch(name -> key.equals(ColumnRef.of(name))));
                Stream.concat(sortKeys(select), groupKeys)
                        .filter(key ->
                                select.items().stream().anyMatch(item -> key.equals(ColumnRef.of(outputName(item)))))
                        .forEach(references::add);
            } else if (query instanceof SetOperation) {
                sortKeys(query).forEach(references::add);
            }
        }
        return references;
    }

    /** Returns those names of a FROM item's columns that its text or the catalog shows. */
    private Stream<String> columnsOf(FromItem item) {
        Alias alias = item.alias();
        List<String> renamed = alias == null ? List.of() : alias.columns();
        Stream<String> own = switch (item) {
            case TableRef table ->
                host.names().relation(table.name()).stream()
                        .flatMap(relation -> relation.columns().stream())
                        .map(Attribute::name);
            case Join join -> Stream.concat(columnsOf(join.left()), columnsOf(join.right()));
            case DerivedTable derived
            when derived.query() instanceof Select select ->
                select.items().stream().map(NameResolution::outputName);
            default -> Stream.empty();
        };
        return Stream.concat(renamed.stream(), own.skip(renamed.size()));
    }

    /** A name that is known to be a column is one of the result too, if that has all columns. */
    @SuppressWarnings("ReferenceEquality") // The same name may stand in other places too.
    private static boolean sortsByStar(ColumnRef reference, Statement statement) {
        return reference.names().size() == 1
                && Trees.findAll(statement, Select.class).stream()
                        .filter(select -> select.items().stream()
                                .anyMatch(item -> item.expression() instanceof ColumnRef column && column.star()))
                        .flatMap(NameResolution::sortKeys)
                        .anyMatch(key -> key == reference);
    }

    private static Stream<Expression> sortKeys(Query query) {
        return Stream.concat(
                query.clauses().orderBy().stream().map(SortKey::expression),
                query instanceof Select select ? select.distinctOn().stream() : Stream.empty());
    }

    private static String outputName(SelectItem item) {
        Expression expression = item.expression();
        while (expression instanceof Cast cast) {
            expression = cast.operand();
        }
        return item.alias() != null
                ? item.alias()
                : switch (expression) {
                    case ColumnRef column when !column.star() -> column.names().getLast();
                    case FunctionCall call -> call.name().name();
                    case Indirection path
                    when path.selectors().getLast() instanceof Selector.Field field -> field.name();
                    default -> "";
                };
    }

    private static Set<Node> identitySet() {
        return Collections.newSetFromMap(new IdentityHashMap<>());
    }

    private Catalog catalog() {
        return host.names().schema().catalog();
    }
}
