package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The aggregates of SQL/JSON, which can be window functions too. */
public sealed interface JsonAggregate extends JsonExpression {
    /** {@code JSON_OBJECTAGG(key : value)}. */
    record ObjectAggregate(
            JsonClause.Member member,
            boolean absentOnNull,
            boolean uniqueKeys,
            JsonClause.@Nullable Returning returning,
            @Nullable Expression filter,
            @Nullable Window over,
            Position position)
            implements JsonAggregate {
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
            implements JsonAggregate {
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
}
