package dev.neki.planner.schema;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.IntoClause;
import dev.neki.parser.ast.Persistence;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Select;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes the relations whose columns are those of a query: views, materialized views and CREATE TABLE AS. */
record ViewReader(DatabaseDraft database) {
    void view(CreateView statement) {
        QualifiedName name = statement.view().name();
        DefinitionBinder.StoredQuery query =
                bind(statement.recursive() ? recursion(statement) : statement.query(), true);
        boolean temporary = query != null
                && query.sql().needs().stream()
                        .anyMatch(used -> used instanceof RelationDraft table && table.isTemporary());
        NamespaceDraft schema = database.schemaFor(name, temporary ? Persistence.TEMPORARY : statement.persistence());
        RelationDraft view = statement.replace()
                        && schema.relations.get(name.name()) instanceof RelationDraft old
                        && old.kind == Relation.Kind.VIEW
                ? old
                : new RelationDraft(database, schema, name.name(), Relation.Kind.VIEW);
        define(view, statement.columns(), query);
        view.options.clear();
        TableAlterations.setOptions(view, statement.options(), false);
        if (statement.checkOption() != null) {
            view.options.put("check_option", statement.checkOption().name().toLowerCase(Locale.ROOT));
        }
    }

    void tableAs(CreateTableAs statement, Query source) {
        QualifiedName name = statement.table().name();
        NamespaceDraft schema = database.schemaFor(name, statement.persistence());
        if (statement.ifNotExists() && schema.relations.containsKey(name.name())) {
            return;
        }

        DefinitionBinder.StoredQuery query = bind(source, statement.materializedView());
        Relation.Kind kind = statement.materializedView() ? Relation.Kind.MATERIALIZED_VIEW : Relation.Kind.TABLE;
        define(new RelationDraft(database, schema, name.name(), kind), statement.columns(), query);
    }

    void selectInto(Select select) {
        IntoClause into = Objects.requireNonNull(select.into());
        DefinitionBinder.StoredQuery query = bind(select.withInto(null), false);
        QualifiedName name = into.table().name();
        define(
                new RelationDraft(
                        database, database.schemaFor(name, into.persistence()), name.name(), Relation.Kind.TABLE),
                List.of(),
                query);
    }

    /** Gives a relation its query, and the columns of it that it does not have yet. Without a query it is omitted. */
    void define(RelationDraft relation, List<String> given, DefinitionBinder.@Nullable StoredQuery query) {
        relation.omitted = query == null;
        relation.changed();
        if (query == null) {
            database.hasOmittedView = true;
            return;
        }
        if (query.names().size() < Math.max(given.size(), relation.columns.size())) {
            throw new BindException("42P16", "the query of " + relation.describe() + " has too few columns");
        }
        for (int index = 0; index < query.names().size(); index++) {
            String name = (index < given.size() ? given : query.names()).get(index);
            SqlType type = query.types().get(index);
            if (index >= relation.columns.size()) {
                relation.addColumn(name, type).local = true;
            } else if (!relation.columns.get(index).name.equals(name)
                    || relation.columns.get(index).type().oid() != type.oid()
                    || (database.isChecking()
                            && relation.columns.get(index).type().modifier() != type.modifier())) {
                throw new BindException(
                        "42P16",
                        "cannot change the name or the type of view column \"" + relation.columns.get(index).name
                                + "\"");
            }
        }
        if (relation.kind != Relation.Kind.TABLE) {
            relation.query = query.sql();
            relation.dependOn(query.sql().needs());
        }
    }

    /** Returns null for a view whose columns cannot be known. Nothing else of the schema needs to be lost with it. */
    DefinitionBinder.@Nullable StoredQuery bind(Query query, boolean mayOmit) {
        try {
            DefinitionBinder.StoredQuery bound = new DefinitionBinder(database).query(query);
            if (!bound.types().stream().allMatch(SqlType::isInferred)) {
                throw BindException.refusal("cannot tell the types of the query's columns", "Cast them.");
            }
            return bound;
        } catch (BindException unbound) {
            if (mayOmit && (database.mayLack(unbound) || unbound.hint() != null)) {
                return null;
            }
            throw unbound;
        }
    }

    private static Query recursion(CreateView view) {
        String name = Quoting.identifier(view.view().name().name());
        String columns = view.columns().stream().map(Quoting::identifier).collect(Collectors.joining(", "));
        return (Query) Parser.parse("WITH RECURSIVE " + name + " (" + columns + ") AS ("
                        + view.query().toSql() + ") SELECT * FROM " + name)
                .getFirst();
    }
}
