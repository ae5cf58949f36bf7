package dev.neki.parser.ast;

import org.jspecify.annotations.Nullable;

/** The parts that SQL/JSON expressions and JSON_TABLE share. */
public sealed interface JsonClause extends Node {
    /** {@code FORMAT JSON [ENCODING encoding]}. */
    record Format(@Nullable String encoding) implements JsonClause {

        @Override
        public void print(SqlWriter out) {
            out.keyword("FORMAT JSON").identifier("ENCODING", encoding);
        }
    }

    /** An input and its format. */
    record Value(Expression expression, @Nullable Format format) implements JsonClause {

        @Override
        public void print(SqlWriter out) {
            out.node(expression).node(format);
        }
    }

    /** {@code key : value}, or {@code key VALUE value}. */
    record Member(Expression key, Value value) implements JsonClause {

        @Override
        public void print(SqlWriter out) {
            out.node(key).node(":", value);
        }
    }

    /** {@code value AS name}, after PASSING. */
    record Argument(Value value, String name) implements JsonClause {

        @Override
        public void print(SqlWriter out) {
            out.node(value).identifier("AS", name);
        }
    }

    /** {@code RETURNING type [FORMAT JSON]}. */
    record Returning(TypeName type, @Nullable Format format) implements JsonClause {

        @Override
        public void print(SqlWriter out) {
            out.node("RETURNING", type).node(format);
        }
    }

    /** What happens ON EMPTY or ON ERROR. Only DEFAULT has a value. */
    record Behavior(Kind kind, @Nullable Expression value) implements JsonClause {
        /** The outcome. */
        public enum Kind {
            ERROR,
            NULL,
            TRUE,
            FALSE,
            UNKNOWN,
            EMPTY_ARRAY,
            EMPTY_OBJECT,
            DEFAULT
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword(kind).node(value);
        }
    }

    /** What is done with the result of a path. */
    record Handling(
            @Nullable Wrapper wrapper,
            @Nullable Quotes quotes,
            @Nullable Behavior onEmpty,
            @Nullable Behavior onError) implements JsonClause {

        public Handling withWrapper(@Nullable Wrapper replacement) {
            return new Handling(replacement, quotes, onEmpty, onError);
        }

        public Handling withQuotes(@Nullable Quotes replacement) {
            return new Handling(wrapper, replacement, onEmpty, onError);
        }

        public Handling withOnEmpty(@Nullable Behavior replacement) {
            return new Handling(wrapper, quotes, replacement, onError);
        }

        public Handling withOnError(@Nullable Behavior replacement) {
            return new Handling(wrapper, quotes, onEmpty, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword(wrapper).keyword(quotes).node(onEmpty).keywordIf(onEmpty != null, "ON EMPTY");
            out.node(onError).keywordIf(onError != null, "ON ERROR");
        }
    }

    /** Whether results are wrapped in an array. */
    enum Wrapper {
        WITHOUT_WRAPPER,
        WITH_CONDITIONAL_WRAPPER,
        WITH_UNCONDITIONAL_WRAPPER
    }

    /** Whether a scalar string keeps its quotes. */
    enum Quotes {
        KEEP_QUOTES,
        OMIT_QUOTES
    }
}
