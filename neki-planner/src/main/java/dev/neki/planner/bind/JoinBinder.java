package dev.neki.planner.bind;

import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.bind.Source.Field;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Rel.Join.Kind;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Conversions;
import java.util.ArrayList;
import java.util.List;

/** Binds a JOIN, and merges the columns of USING and NATURAL. */
record JoinBinder(Scope scope) {
    FromClause bind(Join join) {
        FromClause left = new FromBinder(scope).item(join.left());
        FromClause right = new FromBinder(scope.adding(left.sources())).item(join.right());
        List<Source> inner = FromBinder.together(left.sources(), right.sources());
        ExpressionBinder expressions = new ExpressionBinder(scope.withSources(inner));
        Kind kind = join.kind() == Join.Kind.CROSS
                ? Kind.INNER
                : Kind.valueOf(join.kind().name());

        List<Field> leftFields = left.sources().getLast().fields();
        List<Field> rightFields = right.sources().getLast().fields();
        List<String> shared = join.natural()
                ? Field.names(leftFields).stream()
                        .filter(Field.names(rightFields)::contains)
                        .toList()
                : join.using();
        List<Scalar> terms = new ArrayList<>(List.of(expressions.condition(join.on(), "JOIN/ON")));
        List<Field> fields = new ArrayList<>();
        for (String name : shared) {
            List<Scalar> pair = List.of(only(leftFields, name, "left"), only(rightFields, name, "right"));
            terms.add(new ComparisonBinder(expressions).apply(QualifiedName.of("="), pair));
            fields.add(new Field(name, merged(kind, pair)));
        }
        List<Field> merged = List.copyOf(fields);
        leftFields.stream().filter(field -> !shared.contains(field.name())).forEach(fields::add);
        rightFields.stream().filter(field -> !shared.contains(field.name())).forEach(fields::add);
        if (kind == Kind.RIGHT || kind == Kind.FULL) {
            left.pad().run();
        }
        if (kind == Kind.LEFT || kind == Kind.FULL) {
            right.pad().run();
        }

        String name = FromBinder.name(join.alias(), "");
        List<Field> named =
                Field.list(name, Field.values(fields), Field.names(fields), FromBinder.columnAliases(join.alias()));
        ComputedSource whole = new ComputedSource(scope.binding().ids(), named, SqlType.RECORD);
        List<Source> sources = new ArrayList<>();
        if (join.alias() == null) {
            inner.stream()
                    .filter(source -> !source.name().isEmpty())
                    .forEach(source -> sources.add(source.qualifiedOnly()));
            if (join.usingAlias() != null) {
                Source alias = new ComputedSource(scope.binding().ids(), merged, SqlType.RECORD)
                        .source(join.usingAlias(), List.of(), List.of())
                        .qualifiedOnly();
                sources.add(FromBinder.together(inner, List.of(alias)).getLast());
            }
        }
        List<Integer> lockable = new FromClause(left.rows(), inner, left.pad()).lockable();
        List<Field> hidden = inner.stream()
                .filter(Source::unqualified)
                .flatMap(source -> source.hidden().stream())
                .toList();
        sources.add(whole.source(name, hidden, lockable));
        Scalar condition = Scalars.and(terms);
        return new FromClause(
                () -> whole.marked(
                        new Rel.Join(kind, left.rows().get(), right.rows().get(), condition)),
                sources,
                () -> List.of(left.pad(), right.pad(), whole::pad).forEach(Runnable::run));
    }

    private Scalar merged(Kind kind, List<Scalar> pair) {
        Conversions conversions = scope.binding().conversions();
        Conversions.Unified unified = conversions.unify(pair, "JOIN/USING");
        Scalar left = conversions.cast(unified.values().getFirst(), unified.type());
        Scalar right = conversions.cast(unified.values().getLast(), unified.type());
        return switch (kind) {
            case LEFT, SEMI, ANTI -> left;
            case RIGHT -> right;
            case INNER -> left instanceof Column || !(right instanceof Column) ? left : right;
            case FULL -> new Scalar.Choice(Scalar.Choice.Kind.COALESCE, List.of(left, right), unified.type());
        };
    }

    private static Scalar only(List<Field> fields, String name, String side) {
        List<Field> found =
                fields.stream().filter(field -> field.name().equals(name)).toList();
        if (found.size() != 1) {
            throw new BindException(
                    found.isEmpty() ? BindException.UNDEFINED_COLUMN : BindException.AMBIGUOUS_COLUMN,
                    "column \"" + name + "\" specified in USING clause must exist once in " + side + " table");
        }
        return found.getFirst().value();
    }
}
