package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A join. Unless it is CROSS or natural, it has either {@code on} or {@code using}. */
public record Join(
        Kind kind,
        boolean natural,
        FromItem left,
        FromItem right,
        @Nullable Expression on,
        List<String> using,
        @Nullable String usingAlias,
        @Nullable Alias alias)
        implements FromItem {
    public Join {
        using = List.copyOf(using);
    }

    /** Which rows are kept. */
    public enum Kind {
        INNER,
        LEFT,
        RIGHT,
        FULL,
        CROSS
    }

    public static Join of(Kind kind, FromItem left, FromItem right, @Nullable Expression on) {
        return new Join(kind, false, left, right, on, List.of(), null, null);
    }

    public Join withAlias(@Nullable Alias replacement) {
        return new Join(kind, natural, left, right, on, using, usingAlias, replacement);
    }

    public Join withKind(Kind replacement) {
        return new Join(replacement, natural, left, right, on, using, usingAlias, alias);
    }

    public Join withNatural(boolean replacement) {
        return new Join(kind, replacement, left, right, on, using, usingAlias, alias);
    }

    public Join withLeft(FromItem replacement) {
        return new Join(kind, natural, replacement, right, on, using, usingAlias, alias);
    }

    public Join withRight(FromItem replacement) {
        return new Join(kind, natural, left, replacement, on, using, usingAlias, alias);
    }

    public Join withOn(@Nullable Expression replacement) {
        return new Join(kind, natural, left, right, replacement, using, usingAlias, alias);
    }

    public Join withUsing(List<String> replacement) {
        return new Join(kind, natural, left, right, on, replacement, usingAlias, alias);
    }

    public Join withUsingAlias(@Nullable String replacement) {
        return new Join(kind, natural, left, right, on, using, replacement, alias);
    }

    @Override
    public void print(SqlWriter out) {
        if (alias != null) {
            out.open();
        }
        out.node(left)
                .line()
                .keywordIf(natural, "NATURAL")
                .keyword(kind == Kind.INNER ? null : kind)
                .keyword("JOIN");
        if (right instanceof Join inner && inner.alias == null) {
            out.open().node(right).close();
        } else {
            out.node(right);
        }
        out.node("ON", on)
                .keywordIf(!using.isEmpty(), "USING")
                .identifierGroup(using)
                .identifier("AS", usingAlias);
        if (alias != null) {
            out.close().node(alias);
        }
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
