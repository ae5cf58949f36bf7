package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The clauses that can follow any query. FETCH FIRST is held as a limit, and LIMIT ALL as a limit of NULL. */
public record ResultClauses(
        List<SortKey> orderBy,
        @Nullable Expression limit,
        @Nullable Expression offset,
        boolean withTies,
        List<Locking> locking)
        implements Node {
    public ResultClauses {
        orderBy = List.copyOf(orderBy);
        locking = List.copyOf(locking);
    }

    public static final ResultClauses NONE = new ResultClauses(List.of(), null, null, false, List.of());

    public boolean isEmpty() {
        return orderBy.isEmpty() && limit == null && offset == null && locking.isEmpty();
    }

    public ResultClauses withOrderBy(List<SortKey> replacement) {
        return new ResultClauses(replacement, limit, offset, withTies, locking);
    }

    public ResultClauses withLimit(@Nullable Expression replacement) {
        return new ResultClauses(orderBy, replacement, offset, withTies, locking);
    }

    public ResultClauses withOffset(@Nullable Expression replacement) {
        return new ResultClauses(orderBy, limit, replacement, withTies, locking);
    }

    public ResultClauses withLocking(List<Locking> replacement) {
        return new ResultClauses(orderBy, limit, offset, withTies, replacement);
    }

    public boolean skipsLocked() {
        return locking.stream().anyMatch(lock -> lock.waitPolicy() == Locking.Wait.SKIP_LOCKED);
    }

    public ResultClauses withTies(boolean replacement) {
        return new ResultClauses(orderBy, limit, offset, replacement, locking);
    }

    @Override
    public void print(SqlWriter out) {
        out.clause("ORDER BY", orderBy);
        if (withTies && limit != null) {
            out.clause("OFFSET", offset).clause("FETCH FIRST").restricted(limit).keyword("ROWS WITH TIES");
        } else if (offset instanceof Parameter first
                && limit instanceof Parameter second
                && first.number() < second.number()) {
            // Parameters keep their order, which is all that tells JDBC's question marks apart.
            out.clause("OFFSET", offset).clause("LIMIT", limit);
        } else {
            out.clause("LIMIT", limit).clause("OFFSET", offset);
        }
        out.sequence(locking);
    }
}
