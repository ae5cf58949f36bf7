package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The SQL/JSON constructs that have syntax of their own. Two are aggregates, and one holds a query. */
public sealed interface JsonExpression extends Expression {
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

    /** {@code JSON_OBJECTAGG(key : value)}. */
    record ObjectAggregate(
            JsonClause.Member member,
            boolean absentOnNull,
            boolean uniqueKeys,
            JsonClause.@Nullable Returning returning,
            @Nullable Expression filter,
            @Nullable Window over,
            Position position)
            implements JsonExpression {
        public ObjectAggregate(
                JsonClause.Member member,
                boolean absentOnNull,
                boolean uniqueKeys,
                JsonClause.@Nullable Returning returning,
                @Nullable Expression filter,
                @Nullable Window over) {
            this(member, absentOnNull, uniqueKeys, returning, filter, over, Position.NONE);
        }

        public ObjectAggregate withMember(JsonClause.Member replacement) {
            return new ObjectAggregate(replacement, absentOnNull, uniqueKeys, returning, filter, over, position);
        }

        public ObjectAggregate withAbsentOnNull(boolean replacement) {
            return new ObjectAggregate(member, replacement, uniqueKeys, returning, filter, over, position);
        }

        public ObjectAggregate withUniqueKeys(boolean replacement) {
            return new ObjectAggregate(member, absentOnNull, replacement, returning, filter, over, position);
        }

        public ObjectAggregate withReturning(JsonClause.@Nullable Returning replacement) {
            return new ObjectAggregate(member, absentOnNull, uniqueKeys, replacement, filter, over, position);
        }

        public ObjectAggregate withFilter(@Nullable Expression replacement) {
            return new ObjectAggregate(member, absentOnNull, uniqueKeys, returning, replacement, over, position);
        }

        public ObjectAggregate withOver(@Nullable Window replacement) {
            return new ObjectAggregate(member, absentOnNull, uniqueKeys, returning, filter, replacement, position);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("JSON_OBJECTAGG")
                    .node(member)
                    .keywordIf(absentOnNull, "ABSENT ON NULL")
                    .keywordIf(uniqueKeys, "WITH UNIQUE KEYS")
                    .node(returning)
                    .close();
            Window.printFilterAndOver(out, filter, over);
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

    /** {@code JSON_ARRAYAGG(value ORDER BY ...)}. */
    record ArrayAggregate(
            JsonClause.Value value,
            List<SortKey> orderBy,
            boolean absentOnNull,
            JsonClause.@Nullable Returning returning,
            @Nullable Expression filter,
            @Nullable Window over,
            Position position)
            implements JsonExpression {
        public ArrayAggregate {
            orderBy = List.copyOf(orderBy);
        }

        public ArrayAggregate(
                JsonClause.Value value,
                List<SortKey> orderBy,
                boolean absentOnNull,
                JsonClause.@Nullable Returning returning,
                @Nullable Expression filter,
                @Nullable Window over) {
            this(value, orderBy, absentOnNull, returning, filter, over, Position.NONE);
        }

        public ArrayAggregate withValue(JsonClause.Value replacement) {
            return new ArrayAggregate(replacement, orderBy, absentOnNull, returning, filter, over, position);
        }

        public ArrayAggregate withOrderBy(List<SortKey> replacement) {
            return new ArrayAggregate(value, replacement, absentOnNull, returning, filter, over, position);
        }

        public ArrayAggregate withAbsentOnNull(boolean replacement) {
            return new ArrayAggregate(value, orderBy, replacement, returning, filter, over, position);
        }

        public ArrayAggregate withReturning(JsonClause.@Nullable Returning replacement) {
            return new ArrayAggregate(value, orderBy, absentOnNull, replacement, filter, over, position);
        }

        public ArrayAggregate withFilter(@Nullable Expression replacement) {
            return new ArrayAggregate(value, orderBy, absentOnNull, returning, replacement, over, position);
        }

        public ArrayAggregate withOver(@Nullable Window replacement) {
            return new ArrayAggregate(value, orderBy, absentOnNull, returning, filter, replacement, position);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("JSON_ARRAYAGG")
                    .node(value)
                    .list("ORDER BY", orderBy)
                    .keywordIf(!absentOnNull, "NULL ON NULL")
                    .node(returning)
                    .close();
            Window.printFilterAndOver(out, filter, over);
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
