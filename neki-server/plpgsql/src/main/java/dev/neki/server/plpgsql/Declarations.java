package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCollation;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import java.util.List;
import java.util.Optional;

/** Makes the variables of a block, each time that it is entered. */
record Declarations(Activation run, Scope scope) {
    void declare(Declaration declaration) {
        run.location().during(declaration, "during statement block local variable initialization");
        switch (declaration) {
            case Declaration.Variable variable -> scope.declare(initialized(variable));
            case Declaration.Alias alias ->
                scope.alias(
                        alias.name(),
                        scope.require(alias.variable(), run.catalog()).variable());
            case Declaration.Cursor cursor -> {
                Variable variable = scope.declare(new Variable(cursor.name(), SqlType.REFCURSOR));
                variable.bind(new Variable.BoundCursor(cursor, scope.soFar()));
                if (run.host().majorVersion() < 16) {
                    variable.set(Value.of(SqlType.REFCURSOR, cursor.name()));
                }
            }
        }
    }

    /** Returns a variable that is not yet in the scope, so that its own initial value cannot name it. */
    private Variable initialized(Declaration.Variable declared) {
        SqlType type = type(declared);
        Variable variable = new Variable(declared.name(), type, declared.constant(), declared.notNull());
        variable.set(
                declared.value() == null
                        ? new Casts(run.host()).to(type, Value.nullOf(SqlType.of(Oid.UNKNOWN)))
                        : new Expressions(run, scope).evaluate(declared.value(), type));
        return variable;
    }

    SqlType type(Declaration.Variable declared) {
        SqlType type = switch (declared.type()) {
            case Declaration.NamedType named -> named(named.type());
            case Declaration.CopiedType copied ->
                arrayIf(copied.array(), copied.row() ? rowType(copied.source()) : typeOf(copied.source()));
        };
        QualifiedName name = declared.collation();
        if (name == null) {
            return type;
        }
        PgCollation collation = run.catalog()
                .collation(path(name), name.name())
                .orElseThrow(() -> Errors.of("42704", "collation \"" + name + "\" does not exist"));
        return type.collated(collation.oid(), run.catalog());
    }

    private SqlType named(TypeName name) {
        PgType type = run.catalog()
                .type(path(name.name()), name.name().name())
                .orElseThrow(() -> Errors.of("42704", "type \"" + name.name() + "\" does not exist"));
        int typmod = -1;
        if (!name.modifiers().isEmpty()) {
            // Only the type's own code can read its modifiers.
            Select probe = Expressions.select(new Cast(Literal.NULL, name));
            typmod = requireNonNull(run.host().describe(probe, probe.toSql(), List.of()))
                    .getFirst()
                    .typeModifier();
        }
        // A variable takes the collation of the call, as the parameters do.
        boolean inherits = type.isCollatable()
                && run.collation() != run.catalog().type(Oid.TEXT).collation();
        return arrayIf(
                !name.arrayBounds().isEmpty(),
                new SqlType(type.oid(), typmod, 0).collated(inherits ? run.collation() : 0, run.catalog()));
    }

    private SqlType arrayIf(boolean array, SqlType element) {
        int type = run.catalog().type(element.oid()).array();
        return array && type != 0 ? new SqlType(type, element.typmod(), element.collation()) : element;
    }

    private SqlType rowType(List<String> name) {
        return SqlType.of(relation(name).rowType());
    }

    private SqlType typeOf(List<String> name) {
        Catalog catalog = run.catalog();
        Optional<Scope.Match> match =
                scope.find(name, catalog).filter(found -> found.fields().isEmpty());
        if (match.isPresent()) {
            return match.get().variable().type();
        }
        if (name.size() == 1) {
            throw Errors.of("42704", "variable \"" + name.getFirst() + "\" does not exist");
        }
        Relation table = relation(name.subList(0, name.size() - 1));
        return SqlType.of(
                table.column(name.getLast())
                        .orElseThrow(() -> Errors.of(
                                "42703",
                                "column \"" + name.getLast() + "\" of relation \"" + table.name()
                                        + "\" does not exist")),
                catalog);
    }

    private Relation relation(List<String> parts) {
        QualifiedName name = new QualifiedName(parts);
        return run.host()
                .names()
                .relation(name)
                .orElseThrow(() -> Errors.of("42P01", "relation \"" + name + "\" does not exist"));
    }

    private List<String> path(QualifiedName name) {
        String schema = name.schema();
        return schema == null ? run.host().names().path() : List.of(schema);
    }
}
