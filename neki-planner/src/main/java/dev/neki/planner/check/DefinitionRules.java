package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.Parser;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.IndexElement;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.RelationStatement;
import dev.neki.parser.ast.ReplicationStatement;
import dev.neki.parser.ast.RoutineStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Relation;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Checks DDL. If the catalog was itself read from DDL, the statement is applied to a copy of it, which checks its names and
 * dependencies as reading a migration does, and gives the tables and routines that its expressions are checked against.
 *
 * @param searchPath the elements of {@code search_path}
 */
public record DefinitionRules(Catalog catalog, List<String> searchPath, String role) {
    /** Throws {@code BindException} with Postgres's SQLSTATE, or the parser's exception for a routine's body. */
    public void check(DdlStatement statement) {
        Binder binder = binder(catalog);
        CatalogNames names = new CatalogNames(catalog, binder.searchPath());
        new ObjectRules(names).check(statement);
        new TypeNameRules(names).check(statement);
        if (isSkipped(statement, names)) {
            return;
        }
        ColumnRules.check(statement);
        OptionRules.check(statement);
        StorageParameterRules.check(statement, names);
        switch (statement) {
            case CreateIndex index ->
                checkIndex(index, binder, names.relation(index.table().name()));
            case CreateTrigger trigger -> new TriggerRules(binder, names, trigger).check();
            case CreateFunction routine -> checkSyntax(routine);
            case RelationStatement.CreateStatistics statistics -> new StatisticsRules(binder, names).check(statistics);
            case RuleStatement.CreatePolicy policy ->
                checkPolicy(
                        policy.terms(),
                        policy.command().name(),
                        binder,
                        names.relation(policy.table().name()));
            case RuleStatement.AlterPolicy policy ->
                checkPolicy(
                        policy.terms(),
                        "ALL",
                        binder,
                        names.relation(policy.table().name()));
            case TypeStatement.CreateDomain domain -> checkDomain(domain, domain.type(), binder);
            case TypeStatement.AlterDomainConstraint alter -> checkDomain(alter, TypeName.of(alter.name()), binder);
            case ReplicationStatement publication ->
                Trees.findAll(publication, ReplicationStatement.PublishedTable.class)
                        .forEach(published -> {
                            Relation table = names.relation(published.table().name());
                            published.columns().forEach(column -> CatalogNames.column(table, column));
                        });
            case TypeStatement.CreateEnum labels -> Rejections.rejectRepeats(labels.labels(), "23505", "enum label");
            default -> {}
        }
        catalog.history().ifPresent(history -> checkResult(statement, names, history.after(statement, searchPath)));
    }

    /** Postgres does not look into a CREATE TABLE IF NOT EXISTS whose table exists. */
    private static boolean isSkipped(DdlStatement statement, CatalogNames names) {
        return statement instanceof CreateTable create
                && create.ifNotExists()
                && names.findRelation(create.table().name()).isPresent();
    }

    private void checkResult(DdlStatement statement, CatalogNames before, Catalog after) {
        switch (statement) {
            case CreateTable create ->
                created(create.table(), after).forEach(table -> new TableRules(binder(after), table).check(create));
            case AlterTable alter ->
                before.findRelation(alter.table().name())
                        .ifPresent(former -> after.findRelation(former.oid())
                                .ifPresent(table ->
                                        new TableRules(binder(after), table).check(alter, binder(catalog), former)));
            case CreateView view
            when view.checkOption() != null ->
                created(view.view(), after)
                        .forEach(made -> rejectIf(
                                !binder(after).isUpdatable(made),
                                NOT_SUPPORTED,
                                "WITH CHECK OPTION is supported only on automatically updatable views"));
            case RuleStatement.CreateRule rule
            when rule.event() != RuleStatement.Command.SELECT -> binder(after).bindRule(rule);
            case CreateFunction routine -> checkRoutines(routine.name(), after);
            case RoutineStatement.CreateAggregate aggregate ->
                checkRoutines(aggregate.signature().name(), after);
            default -> {}
        }
    }

    private Stream<Relation> created(TableRef name, Catalog after) {
        return after.userObjects().relations().stream()
                .filter(relation -> relation.name().equals(name.name().name())
                        && catalog.findRelation(relation.oid()).isEmpty());
    }

    private static void checkSyntax(CreateFunction routine) {
        RoutineRules.check(routine);
        if (routine.language().equals("plpgsql")) {
            routine.source().ifPresent(Plpgsql::parse);
        } else if (routine.language().equals("sql")) {
            routine.source().ifPresent(Parser::parse);
        }
    }

    /** Checks the routine of this name that the statement has made or changed. */
    private void checkRoutines(QualifiedName name, Catalog after) {
        for (PgFunction routine : after.functions(name.name())) {
            Optional<PgFunction> old = catalog.findFunction(routine.oid());
            if (old.filter(routine::equals).isPresent()) {
                continue;
            }
            RoutineRules rules = new RoutineRules(after, routine);
            rules.checkSignature();
            old.ifPresent(rules::checkReplacementOf);
            if (routine.language().equals("plpgsql")) {
                new PlpgsqlRules(binder(after), routine).check(routine.body());
            } else if (routine.language().equals("sql")) {
                List<String> path = routine.standardBody()
                        ? searchPath
                        : routine.searchPath().orElse(searchPath);
                new SqlBodyRules(new Binder(after, after.searchPath(path, role), role), routine).check();
            }
        }
    }

    private static void checkIndex(CreateIndex index, Binder binder, Relation table) {
        rejectIf(
                !table.isTable() && table.kind() != Relation.Kind.MATERIALIZED_VIEW,
                WRONG_OBJECT_TYPE,
                "cannot create index on relation \"%s\"",
                table.name());
        rejectIf(
                index.concurrently() && table.kind() == Relation.Kind.PARTITIONED_TABLE,
                NOT_SUPPORTED,
                "cannot create index on partitioned table \"%s\" concurrently",
                table.name());
        StoredExpressionRules expressions = new StoredExpressionRules(binder, table);
        for (IndexElement key : index.keys()) {
            if (key.column() != null) {
                rejectIf(
                        ColumnRules.SYSTEM_COLUMNS.contains(key.column())
                                || CatalogNames.column(table, key.column()).generated() == Attribute.Generated.VIRTUAL,
                        NOT_SUPPORTED,
                        "indexes on system columns and on virtual generated columns are not supported");
            } else if (key.expression() != null) {
                expressions.checkImmutable(key.expression(), "an index expression");
            }
        }
        rejectIf(
                index.include().stream().anyMatch(key -> key.column() == null),
                NOT_SUPPORTED,
                "expressions are not supported in included columns");
        if (index.where() != null) {
            expressions.checkCondition(index.where(), "an index predicate");
            expressions.checkImmutable(index.where(), "an index predicate");
        }
    }

    private static void checkPolicy(RuleStatement.PolicyTerms terms, String command, Binder binder, Relation table) {
        rejectIf(
                terms.check() != null && (command.equals("SELECT") || command.equals("DELETE")),
                SYNTAX_ERROR,
                "WITH CHECK cannot be applied to SELECT or DELETE");
        rejectIf(
                terms.using() != null && command.equals("INSERT"),
                SYNTAX_ERROR,
                "only WITH CHECK expression allowed for INSERT");
        rejectIf(!table.isTable(), WRONG_OBJECT_TYPE, "\"%s\" is not a table", table.name());
        Stream.concat(Stream.ofNullable(terms.using()), Stream.ofNullable(terms.check()))
                .forEach(new StoredExpressionRules(binder, table)::checkPolicy);
    }

    /** A null of the domain's type stands for VALUE. */
    private static void checkDomain(DdlStatement statement, TypeName type, Binder binder) {
        StoredExpressionRules expressions = new StoredExpressionRules(binder, null);
        Expression value = new Cast(Literal.NULL, type);
        for (ConstraintBody.Check check : Trees.findAll(statement, ConstraintBody.Check.class)) {
            expressions.checkCondition(
                    (Expression)
                            Trees.rewrite(check.condition(), node -> node.equals(ColumnRef.of("value")) ? value : node),
                    "a check constraint");
        }
        Trees.findAll(statement, ConstraintBody.Default.class)
                .forEach(given ->
                        expressions.checkConstant(given.value(), binder.type(type, null), "the default of a domain"));
    }

    private Binder binder(Catalog names) {
        return new Binder(names, names.searchPath(searchPath, role), role);
    }
}
