package dev.neki.planner.bind;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.RuleStatement.CreateRule;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Product;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.ProcedureCall;
import dev.neki.planner.plan.RecordField;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Binds statements for one role and search path. Thread-safe. Every method may throw
 * {@link dev.neki.planner.plan.BindException}.
 *
 * @param searchPath the schemas as {@link Catalog#searchPath} returns them
 */
public record Binder(Catalog catalog, List<String> searchPath, String role) {
    /**
     * Binds a query, INSERT, UPDATE, DELETE or MERGE.
     *
     * @param parameterTypes the OID of each parameter's type; those that are 0 or missing are inferred
     */
    public BoundStatement bind(Statement statement, List<Integer> parameterTypes) {
        return bind(statement, new Binding(this, new Ids(), parameterTypes));
    }

    /** Binds a statement for analysis, with all that Postgres's rewriter adds to it. The result is not fit for planning. */
    public ExpandedStatement expand(Statement statement, List<Integer> parameterTypes) {
        return new StatementExpander(new Binding(this, new Ids(), parameterTypes)).expand(statement);
    }

    /** Returns, for each column of a statement's result, its fields if it is an anonymous record that shows them. */
    public List<List<RecordField>> recordFields(Statement statement, List<Integer> parameterTypes) {
        Binding binding = new Binding(this, new Ids(), parameterTypes);
        return bind(statement, binding).outputs().stream()
                .map(new RowShapes(binding)::ofRecord)
                .toList();
    }

    static BoundStatement bind(Statement statement, Binding binding) {
        BoundQuery query = new QueryBinder(Scope.root(binding)).statement(statement);
        Rel root = binding.parameters().complete(query.rel());
        return new BoundStatement(
                root, query.columns(), query.names(), binding.parameters().types(), binding.ids());
    }

    /**
     * Replaces calls of the wanted SQL functions by their bodies, so that the tables which they read can be planned. A
     * call stays where the body is more than one query, or runs with other rights or settings than its caller.
     *
     * <p>A volatile function sees what its statement has written so far, and its inlined body does not: want one only in
     * a statement that writes nothing.
     */
    public BoundStatement inline(BoundStatement statement, Predicate<PgFunction> wanted) {
        Rel root = new FunctionInliner(new Binding(this, statement.ids(), List.of()), wanted).inline(statement.root());
        return new BoundStatement(
                root, statement.outputs(), statement.names(), statement.parameters(), statement.ids());
    }

    /**
     * Returns the statements that rules make of a write.
     *
     * @see RuleRewriter
     */
    public List<Product> applyRules(BoundStatement statement, boolean onReplica, Predicate<Modification> needsRouter) {
        return new RuleRewriter(new Binding(this, statement.ids(), List.of()), onReplica, needsRouter)
                .rewrite(statement.root(), Product.Origin.ORIGINAL);
    }

    /**
     * Returns what a column gets when no value is given, cast to its type: its default, its identity's next value, its
     * domain's default, or NULL. For a generated column, which nothing may assign, it is {@link Scalar.Default}.
     */
    public Scalar defaultOf(Relation table, Attribute column, Ids ids) {
        return new StoredExpressions(new Binding(this, ids, List.of())).defaultOf(table, column);
    }

    /**
     * Binds SQL that the catalog stores for a table, such as an index expression, a predicate or a generated column's
     * expression, over the columns of a scan of that table.
     */
    public Scalar stored(String expressionSql, Rel.Scan scan, Ids ids) {
        return new StoredExpressions(new Binding(this, ids, List.of())).over(expressionSql, scan);
    }

    /** Returns a scan with the role's row security policies written out, for policies that no shard can apply alone. */
    public Rel withPolicies(Rel.Scan scan, boolean locks, Ids ids, Predicate<PgFunction> inlined) {
        Binding binding = new Binding(this, ids, List.of());
        return new FunctionInliner(binding, inlined).inline(new Policies(binding).read(scan, role, locks));
    }

    /** Returns the condition that the role's policies for a command put on the existing rows of a scan that they bind. */
    public Scalar policy(Rel.Scan scan, Policy.Command command, Ids ids) {
        return new Policies(new Binding(this, ids, List.of())).condition(scan, role, command);
    }

    /** Replaces calls of the wanted SQL functions in an expression by subqueries, as is done for a statement. */
    public Scalar inline(Scalar value, Ids ids, Predicate<PgFunction> wanted) {
        return new FunctionInliner(new Binding(this, ids, List.of()), wanted).inline(value);
    }

    /** Prepares the call of a function for the router to run. */
    public BoundRoutine routine(Scalar.Call call, Ids ids) {
        return new RoutineBinder(new Binding(this, ids, List.of())).function(call);
    }

    /** Finds the procedure that a CALL means. It takes the parameters' types as {@link #bind} does. */
    public ProcedureCall procedure(FunctionCall call, List<Integer> parameterTypes) {
        return new RoutineBinder(new Binding(this, new Ids(), parameterTypes)).procedure(call);
    }

    /** Returns the rows of the view that a scan names, under that scan's columns. */
    public Rel readView(Rel.Scan scan, Ids ids) {
        Relation view = catalog.relation(scan.table().oid());
        BoundQuery query = new Views(new Binding(this, ids, List.of())).read(view, scan.alias());
        Scalar row = new Scalar.Row(List.copyOf(query.columns()), List.of(), SqlType.of(view.rowType()));
        return new Rel.Project(
                query.rel(),
                scan.columns().stream()
                        .map(each -> new Assignment(
                                each.column(),
                                each.number() == 0 ? row : query.columns().get(each.number() - 1)))
                        .toList());
    }

    /** Binds the condition and the actions of a rule, for their errors alone. */
    public void bindRule(CreateRule rule) {
        new StatementExpander(new Binding(this, new Ids(), List.of())).bindAlone(rule);
    }

    /** Whether Postgres can take a write through a view by itself. */
    public boolean isUpdatable(Relation view) {
        return ViewLayer.of(new Binding(this, new Ids(), List.of()), view).isPresent();
    }

    /** Returns a new scan of all of a table's own columns. */
    public Rel.Scan scan(Relation table, Ids ids) {
        return new ScannedTable(ids, table, table.name()).scan(false, null);
    }

    /** Binds an expression of a definition, such as a check, and returns it as the one output over a scan of its table. */
    public Rel.Project definition(Expression expression, @Nullable Relation table, Ids ids) {
        Binding binding = new Binding(this, ids, List.of());
        ScannedTable scanned = table == null ? null : new ScannedTable(ids, table, table.name());
        Scalar value = binding.conversions().settle(over(scanned, expression, binding));
        return new Rel.Project(
                scanned == null ? Rel.Values.ONE_ROW : scanned.scan(false, null), List.of(ids.assign("value", value)));
    }

    /** Binds such an expression by itself, and leaves a bare literal without a type. */
    public Scalar unconvertedDefinition(Expression expression, @Nullable Relation table, Ids ids) {
        return over(
                table == null ? null : new ScannedTable(ids, table, table.name()),
                expression,
                new Binding(this, ids, List.of()));
    }

    private static Scalar over(@Nullable ScannedTable table, Expression expression, Binding binding) {
        Scope scope = Scope.root(binding).withSources(table == null ? List.of() : List.of(table.source(List.of())));
        return new ExpressionBinder(scope).bind(expression);
    }

    /** Resolves the name of a type, with the collation that a column or a domain declares for it. */
    public SqlType type(TypeName name, @Nullable QualifiedName collation) {
        TypeBinder types = new TypeBinder(new Binding(this, new Ids(), List.of()));
        SqlType type = types.type(name);
        return collation == null ? type : type.withCollation(types.collation(collation));
    }

    public static SqlType typeOf(Attribute column) {
        return new SqlType(column.type(), column.typmod(), column.collation());
    }
}
