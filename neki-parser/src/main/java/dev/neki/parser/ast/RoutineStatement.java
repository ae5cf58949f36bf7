package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about routines and their languages, other than {@link CreateFunction}. */
public sealed interface RoutineStatement extends DdlStatement {
    /** {@code ALTER FUNCTION | PROCEDURE | ROUTINE routine options}. */
    record AlterFunction(ObjectKind kind, ObjectName.Routine routine, List<FunctionOption> options)
            implements RoutineStatement {
        public AlterFunction {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALTER").keyword(kind).node(routine).sequence(options);
        }
    }

    /** {@code CREATE AGGREGATE name (parameters) (definitions)}. */
    record CreateAggregate(boolean replace, ObjectName.Aggregate signature, List<Definition> definitions)
            implements RoutineStatement {
        public CreateAggregate {
            definitions = List.copyOf(definitions);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE")
                    .keywordIf(replace, "OR REPLACE")
                    .node("AGGREGATE", signature)
                    .group(definitions);
        }
    }

    /** The old form of CREATE AGGREGATE, in which the input type is the definition {@code basetype}. */
    record CreateOldAggregate(boolean replace, QualifiedName name, List<Definition> definitions)
            implements RoutineStatement {
        public CreateOldAggregate {
            definitions = List.copyOf(definitions);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE")
                    .keywordIf(replace, "OR REPLACE")
                    .keyword("AGGREGATE")
                    .name(name)
                    .open()
                    .each(
                            definitions,
                            definition -> Clauses.plainIdentifier(out, definition.name())
                                    .node("=", definition.value()))
                    .close();
        }
    }

    /** CREATE LANGUAGE. Without a handler it creates the extension of that name. */
    record CreateLanguage(
            boolean replace,
            boolean trusted,
            String name,
            @Nullable QualifiedName handler,
            @Nullable QualifiedName inline,
            @Nullable QualifiedName validator)
            implements RoutineStatement {

        public CreateLanguage withReplace(boolean replacement) {
            return new CreateLanguage(replacement, trusted, name, handler, inline, validator);
        }

        public CreateLanguage withTrusted(boolean replacement) {
            return new CreateLanguage(replace, replacement, name, handler, inline, validator);
        }

        public CreateLanguage withName(String replacement) {
            return new CreateLanguage(replace, trusted, replacement, handler, inline, validator);
        }

        public CreateLanguage withHandler(@Nullable QualifiedName replacement) {
            return new CreateLanguage(replace, trusted, name, replacement, inline, validator);
        }

        public CreateLanguage withInline(@Nullable QualifiedName replacement) {
            return new CreateLanguage(replace, trusted, name, handler, replacement, validator);
        }

        public CreateLanguage withValidator(@Nullable QualifiedName replacement) {
            return new CreateLanguage(replace, trusted, name, handler, inline, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE")
                    .keywordIf(replace, "OR REPLACE")
                    .keywordIf(trusted, "TRUSTED")
                    .identifier("LANGUAGE", name);
            Clauses.name(out, "HANDLER", handler);
            Clauses.name(out, "INLINE", inline);
            Clauses.name(out, "VALIDATOR", validator);
        }
    }

    /** CREATE TRANSFORM, with at least one of its functions. */
    record CreateTransform(
            boolean replace,
            ObjectName.ForLanguage subject,
            ObjectName.@Nullable Routine fromSql,
            ObjectName.@Nullable Routine toSqlFunction)
            implements RoutineStatement {

        public CreateTransform withReplace(boolean replacement) {
            return new CreateTransform(replacement, subject, fromSql, toSqlFunction);
        }

        public CreateTransform withSubject(ObjectName.ForLanguage replacement) {
            return new CreateTransform(replace, replacement, fromSql, toSqlFunction);
        }

        public CreateTransform withFromSql(ObjectName.@Nullable Routine replacement) {
            return new CreateTransform(replace, subject, replacement, toSqlFunction);
        }

        public CreateTransform withToSqlFunction(ObjectName.@Nullable Routine replacement) {
            return new CreateTransform(replace, subject, fromSql, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE")
                    .keywordIf(replace, "OR REPLACE")
                    .node("TRANSFORM", subject)
                    .open()
                    .node("FROM SQL WITH FUNCTION", fromSql);
            if (fromSql != null && toSqlFunction != null) {
                out.comma();
            }
            out.node("TO SQL WITH FUNCTION", toSqlFunction).close();
        }
    }
}
