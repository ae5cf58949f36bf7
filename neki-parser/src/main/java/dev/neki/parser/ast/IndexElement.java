package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A key of an index: either a column or an expression. */
public record IndexElement(
        @Nullable String column,
        @Nullable Expression expression,
        @Nullable QualifiedName collation,
        @Nullable QualifiedName operatorClass,
        List<Definition> operatorClassOptions,
        SortKey.@Nullable Direction direction,
        SortKey.@Nullable Nulls nulls)
        implements Node {
    public IndexElement {
        operatorClassOptions = List.copyOf(operatorClassOptions);
    }

    public IndexElement withColumn(@Nullable String replacement) {
        return new IndexElement(
                replacement, expression, collation, operatorClass, operatorClassOptions, direction, nulls);
    }

    public IndexElement withExpression(@Nullable Expression replacement) {
        return new IndexElement(column, replacement, collation, operatorClass, operatorClassOptions, direction, nulls);
    }

    public IndexElement withCollation(@Nullable QualifiedName replacement) {
        return new IndexElement(column, expression, replacement, operatorClass, operatorClassOptions, direction, nulls);
    }

    public IndexElement withOperatorClass(@Nullable QualifiedName replacement) {
        return new IndexElement(column, expression, collation, replacement, operatorClassOptions, direction, nulls);
    }

    public IndexElement withOperatorClassOptions(List<Definition> replacement) {
        return new IndexElement(column, expression, collation, operatorClass, replacement, direction, nulls);
    }

    public IndexElement withDirection(SortKey.@Nullable Direction replacement) {
        return new IndexElement(column, expression, collation, operatorClass, operatorClassOptions, replacement, nulls);
    }

    public IndexElement withNulls(SortKey.@Nullable Nulls replacement) {
        return new IndexElement(
                column, expression, collation, operatorClass, operatorClassOptions, direction, replacement);
    }

    @Override
    public void print(SqlWriter out) {
        out.identifier(column);
        if (expression != null) {
            out.open().node(expression).close();
        }
        if (collation != null) {
            out.keyword("COLLATE").name(collation);
        }
        if (operatorClass != null) {
            out.name(operatorClass);
        }
        if (!operatorClassOptions.isEmpty()) {
            out.group(operatorClassOptions);
        }
        out.keyword(direction).keyword(nulls);
    }
}
