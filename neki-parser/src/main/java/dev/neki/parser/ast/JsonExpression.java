package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The SQL/JSON constructs that have syntax of their own. One holds a query. The aggregates are {@link JsonAggregate}s. */
public sealed interface JsonExpression extends Expression
        permits JsonAggregate,
                JsonExpression.ObjectOf,
                JsonExpression.ArrayOf,
                JsonExpression.ArrayOfQuery,
                JsonExpression.Parse,
                JsonExpression.Scalar,
                JsonExpression.Serialize,
                JsonExpression.PathQuery,
                JsonExpression.IsJson {
    /** {@code JSON_OBJECT(key : value, ...)}. */
    record ObjectOf(
            List<JsonClause.Member> members,
            boolean absentOnNull,
            boolean uniqueKeys,
            JsonClause.@Nullable Returning returning,
            Position position)
            implements JsonExpression {
        public ObjectOf {
            members = List.copyOf(members);
        }

        public ObjectOf(
                List<JsonClause.Member> members,
                boolean absentOnNull,
                boolean uniqueKeys,
                JsonClause.@Nullable Returning returning) {
            this(members, absentOnNull, uniqueKeys, returning, Position.NONE);
        }

        public ObjectOf withMembers(List<JsonClause.Member> replacement) {
            return new ObjectOf(replacement, absentOnNull, uniqueKeys, returning, position);
        }

        public ObjectOf withAbsentOnNull(boolean replacement) {
            return new ObjectOf(members, replacement, uniqueKeys, returning, position);
        }

        public ObjectOf withUniqueKeys(boolean replacement) {
            return new ObjectOf(members, absentOnNull, replacement, returning, position);
        }

        public ObjectOf withReturning(JsonClause.@Nullable Returning replacement) {
            return new ObjectOf(members, absentOnNull, uniqueKeys, replacement, position);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("JSON_OBJECT")
                    .list(members)
                    .keywordIf(absentOnNull, "ABSENT ON NULL")
                    .keywordIf(uniqueKeys, "WITH UNIQUE KEYS")
                    .node(returning)
                    .close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code JSON_ARRAY(value, ...)}. */
    record ArrayOf(
            List<JsonClause.Value> elements,
            boolean absentOnNull,
            JsonClause.@Nullable Returning returning,
            Position position)
            implements JsonExpression {
        public ArrayOf {
            elements = List.copyOf(elements);
        }

        public ArrayOf(
                List<JsonClause.Value> elements, boolean absentOnNull, JsonClause.@Nullable Returning returning) {
            this(elements, absentOnNull, returning, Position.NONE);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("JSON_ARRAY")
                    .list(elements)
                    .keywordIf(!absentOnNull, "NULL ON NULL")
                    .node(returning)
                    .close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code JSON_ARRAY(query)}. */
    record ArrayOfQuery(
            Query query,
            JsonClause.@Nullable Format format,
            JsonClause.@Nullable Returning returning,
            Position position)
            implements JsonExpression {
        public ArrayOfQuery(Query query, JsonClause.@Nullable Format format, JsonClause.@Nullable Returning returning) {
            this(query, format, returning, Position.NONE);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("JSON_ARRAY").node(query).node(format).node(returning).close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code JSON(value)}. */
    record Parse(JsonClause.Value value, boolean uniqueKeys, Position position) implements JsonExpression {
        public Parse(JsonClause.Value value, boolean uniqueKeys) {
            this(value, uniqueKeys, Position.NONE);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("JSON")
                    .node(value)
                    .keywordIf(uniqueKeys, "WITH UNIQUE KEYS")
                    .close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code JSON_SCALAR(value)}. */
    record Scalar(Expression value, Position position) implements JsonExpression {
        public Scalar(Expression value) {
            this(value, Position.NONE);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("JSON_SCALAR").node(value).close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code JSON_SERIALIZE(value)}. */
    record Serialize(JsonClause.Value value, JsonClause.@Nullable Returning returning, Position position)
            implements JsonExpression {
        public Serialize(JsonClause.Value value, JsonClause.@Nullable Returning returning) {
            this(value, returning, Position.NONE);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("JSON_SERIALIZE").node(value).node(returning).close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code JSON_QUERY(context, path ...)} and its kin. */
    record PathQuery(
            PathQuery.Kind kind,
            JsonClause.Value context,
            Expression path,
            List<JsonClause.Argument> passing,
            JsonClause.@Nullable Returning returning,
            JsonClause.Handling handling,
            Position position)
            implements JsonExpression {
        public PathQuery {
            passing = List.copyOf(passing);
        }

        public PathQuery(
                PathQuery.Kind kind,
                JsonClause.Value context,
                Expression path,
                List<JsonClause.Argument> passing,
                JsonClause.@Nullable Returning returning,
                JsonClause.Handling handling) {
            this(kind, context, path, passing, returning, handling, Position.NONE);
        }

        /** The function. */
        public enum Kind {
            JSON_QUERY,
            JSON_VALUE,
            JSON_EXISTS
        }

        public PathQuery withKind(PathQuery.Kind replacement) {
            return new PathQuery(replacement, context, path, passing, returning, handling, position);
        }

        public PathQuery withContext(JsonClause.Value replacement) {
            return new PathQuery(kind, replacement, path, passing, returning, handling, position);
        }

        public PathQuery withPath(Expression replacement) {
            return new PathQuery(kind, context, replacement, passing, returning, handling, position);
        }

        public PathQuery withPassing(List<JsonClause.Argument> replacement) {
            return new PathQuery(kind, context, path, replacement, returning, handling, position);
        }

        public PathQuery withReturning(JsonClause.@Nullable Returning replacement) {
            return new PathQuery(kind, context, path, passing, replacement, handling, position);
        }

        public PathQuery withHandling(JsonClause.Handling replacement) {
            return new PathQuery(kind, context, path, passing, returning, replacement, position);
        }

        @Override
        public void print(SqlWriter out) {
            out.open(kind.name())
                    .node(context)
                    .comma()
                    .node(path)
                    .list("PASSING", passing)
                    .node(returning)
                    .node(handling)
                    .close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code operand IS [NOT] JSON kind}. */
    record IsJson(Expression operand, IsJson.Kind kind, boolean uniqueKeys, boolean negated, Position position)
            implements JsonExpression {
        public IsJson(Expression operand, IsJson.Kind kind, boolean uniqueKeys, boolean negated) {
            this(operand, kind, uniqueKeys, negated, Position.NONE);
        }

        /** The kind of item that is tested for. */
        public enum Kind {
            VALUE,
            ARRAY,
            OBJECT,
            SCALAR
        }

        public IsJson withOperand(Expression replacement) {
            return new IsJson(replacement, kind, uniqueKeys, negated, position);
        }

        public IsJson withKind(IsJson.Kind replacement) {
            return new IsJson(operand, replacement, uniqueKeys, negated, position);
        }

        public IsJson withUniqueKeys(boolean replacement) {
            return new IsJson(operand, kind, replacement, negated, position);
        }

        public IsJson withNegated(boolean replacement) {
            return new IsJson(operand, kind, uniqueKeys, replacement, position);
        }

        @Override
        public Precedence precedence() {
            return Precedence.IS;
        }

        @Override
        public void print(SqlWriter out) {
            out.tighter(operand, Precedence.IS)
                    .keyword("IS")
                    .keywordIf(negated, "NOT")
                    .keyword("JSON")
                    .keyword(kind)
                    .keywordIf(uniqueKeys, "WITH UNIQUE KEYS");
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }
}
