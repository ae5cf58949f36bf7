package dev.neki.planner.schema;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.DatabaseStatement;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.ExtensionStatement;
import dev.neki.parser.ast.ForeignDataStatement;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RelationStatement;
import dev.neki.parser.ast.RoleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.DdlReader;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.sql.SqlWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Reads a script that defines a schema: schemas, enums, composite types, domains, sequences, tables, views, indexes,
 * functions and triggers. It passes over what no plan depends on, such as comments, grants and data, and refuses the
 * rest, such as renames, rather than give a wrong catalog.
 */
public final class DdlCatalogReader implements DdlReader {
    @Override
    public Catalog read(String ddl) {
        SchemaDraft draft = new SchemaDraft();
        for (Statement statement : Parser.parse(ddl)) {
            if (statement instanceof DdlStatement definition && !apply(definition, draft)) {
                throw BindException.refusal(
                        "cannot read a schema with this statement: " + statement.toSql(),
                        "Give only the statements that create the objects, or load the catalog from a database.");
            }
        }
        return draft.catalog();
    }

    private static boolean apply(DdlStatement statement, SchemaDraft draft) {
        TableReader tables = new TableReader(draft);
        switch (statement) {
            case DatabaseStatement.CreateSchema schema
            when schema.name() != null && schema.elements().isEmpty() -> draft.addSchema(schema.name());
            case TypeStatement.CreateEnum type ->
                draft.add(draft.newType(type.name()).enumeration(type.labels()));
            case TypeStatement.CreateComposite type -> {
                RelationDraft fields =
                        draft.create(draft.schemaOf(type.name()), type.name().name(), Relation.Kind.COMPOSITE_TYPE);
                type.attributes()
                        .forEach(field -> fields.addColumn(field.name(), draft.type(field.type(), field.collation())));
                draft.save(fields);
            }
            case TypeStatement.CreateDomain domain -> domain(domain, draft);
            case RelationStatement.CreateSequence sequence -> {
                QualifiedName name = sequence.sequence().name();
                if (!sequence.ifNotExists() || draft.find(name).isEmpty()) {
                    tables.sequence(draft.schemaOf(name), name.name());
                }
            }
            case CreateTable table when table.ofType() == null -> tables.create(table);
            case CreateIndex index -> tables.index(index);
            case CreateView view
            when !view.recursive() -> {
                RelationDraft relation =
                        derived(view.view().name(), Relation.Kind.VIEW, view.columns(), view.query(), draft);
                view.options()
                        .forEach(option -> relation.options.add(option.name() + "="
                                + (option.value() == null
                                        ? "true"
                                        : option.value().toSql().replace("'", ""))));
                if (view.checkOption() != null) {
                    relation.options.add(
                            "check_option=" + view.checkOption().name().toLowerCase(Locale.ROOT));
                }
                draft.save(relation);
            }
            case CreateTableAs table
            when table.source() instanceof Query query ->
                draft.save(derived(
                        table.table().name(),
                        table.materializedView() ? Relation.Kind.MATERIALIZED_VIEW : Relation.Kind.TABLE,
                        table.columns(),
                        query,
                        draft));
            case CreateFunction function -> new RoutineReader(draft).function(function);
            case CreateTrigger trigger -> new RoutineReader(draft).trigger(trigger);
            case AlterTable alter -> {
                return alter.kind() == ObjectKind.INDEX
                        || alter.actions().stream()
                                .allMatch(action -> tables.alter(
                                        draft.relation(alter.table().name()), action));
            }
            case ObjectStatement.Drop drop -> {
                // A script that begins by clearing the way finds nothing to drop.
                return drop.ifExists()
                        && draft.catalog().userObjects().relations().isEmpty();
            }
            default -> {
                return statement instanceof PrivilegeStatement
                        || statement instanceof RoleStatement
                        || statement instanceof ExtensionStatement.CreateExtension
                        || (statement instanceof ForeignDataStatement
                                && !(statement instanceof ForeignDataStatement.ImportSchema))
                        || statement instanceof RelationStatement
                        || statement instanceof ObjectStatement.Comment
                        || statement instanceof ObjectStatement.SetOwner;
            }
        }
        return true;
    }

    private static RelationDraft derived(
            QualifiedName name, Relation.Kind kind, List<String> given, Query query, SchemaDraft draft) {
        BoundStatement bound = draft.bind(query);
        RelationDraft relation = draft.create(draft.schemaOf(name), name.name(), kind);
        List<String> names = Stream.concat(
                        given.stream(), bound.names().stream().skip(given.size()))
                .toList();
        for (int index = 0; index < bound.outputs().size(); index++) {
            relation.addColumn(names.get(index), bound.outputs().get(index).type());
        }
        relation.viewSql = kind == Relation.Kind.TABLE
                ? null
                : new SqlWriter(draft.catalog())
                        .write(bound.root(), bound.outputs(), names)
                        .sql();
        return relation;
    }

    private static void domain(TypeStatement.CreateDomain domain, SchemaDraft draft) {
        SqlType type = draft.type(domain.type(), domain.collation());
        PgType base = draft.catalog().type(type.oid());
        boolean notNull = false;
        String defaultSql = null;
        List<String> checks = new ArrayList<>();
        for (Constraint constraint : domain.constraints()) {
            notNull |= constraint.body() instanceof ConstraintBody.NotNull;
            if (constraint.body() instanceof ConstraintBody.Default value) {
                defaultSql = draft.storedDefault(value.value(), type);
            } else if (constraint.body() instanceof ConstraintBody.Check check) {
                checks.add(check.condition().toSql());
            }
        }
        draft.add(draft.newType(domain.name()).domain(base, type, notNull, defaultSql, checks));
    }
}
