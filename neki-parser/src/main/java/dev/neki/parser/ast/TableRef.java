package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A relation or common table, by a name of at most three parts. */
public record TableRef(
        QualifiedName name,
        boolean only,
        @Nullable Alias alias,
        @Nullable Sample sample,
        Position position) implements FromItem {
    public TableRef(QualifiedName name, boolean only, @Nullable Alias alias, @Nullable Sample sample) {
        this(name, only, alias, sample, Position.NONE);
    }

    public static TableRef of(QualifiedName name) {
        return new TableRef(name, false, null, null);
    }

    /** {@code TABLESAMPLE method (arguments) REPEATABLE (seed)}. */
    public record Sample(
            QualifiedName method,
            List<Expression> arguments,
            @Nullable Expression seed) implements Node {
        public Sample {
            arguments = List.copyOf(arguments);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("TABLESAMPLE").name(method).group(arguments);
            if (seed != null) {
                out.keyword("REPEATABLE").open().node(seed).close();
            }
        }
    }

    public TableRef withName(QualifiedName replacement) {
        return new TableRef(replacement, only, alias, sample, position);
    }

    public TableRef withAlias(@Nullable Alias replacement) {
        return new TableRef(name, only, replacement, sample, position);
    }

    public TableRef withOnly(boolean replacement) {
        return new TableRef(name, replacement, alias, sample, position);
    }

    public TableRef withSample(@Nullable Sample replacement) {
        return new TableRef(name, only, alias, replacement, position);
    }

    @Override
    public void print(SqlWriter out) {
        out.keywordIf(only, "ONLY").name(name).node(alias).node(sample);
    }
}
