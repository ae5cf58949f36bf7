package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What follows OVER, or AS in a WINDOW clause.
 *
 * @param base the named window that this one starts from
 * @param reference whether this is {@code OVER base}, without parentheses, which keeps the frame of the base
 */
public record Window(
        @Nullable String base,
        boolean reference,
        List<Expression> partitionBy,
        List<SortKey> orderBy,
        @Nullable Frame frame,
        Position position)
        implements Node {
    public Window {
        partitionBy = List.copyOf(partitionBy);
        orderBy = List.copyOf(orderBy);
    }

    public Window(
            @Nullable String base,
            boolean reference,
            List<Expression> partitionBy,
            List<SortKey> orderBy,
            @Nullable Frame frame) {
        this(base, reference, partitionBy, orderBy, frame, Position.NONE);
    }

    /** A frame clause. Without an end it has no BETWEEN, and ends at the current row. */
    public record Frame(
            Unit unit,
            Bound start,
            @Nullable Bound end,
            @Nullable Exclusion exclusion) implements Node {

        public Frame withUnit(Unit replacement) {
            return new Frame(replacement, start, end, exclusion);
        }

        public Frame withStart(Bound replacement) {
            return new Frame(unit, replacement, end, exclusion);
        }

        public Frame withEnd(@Nullable Bound replacement) {
            return new Frame(unit, start, replacement, exclusion);
        }

        public Frame withExclusion(@Nullable Exclusion replacement) {
            return new Frame(unit, start, end, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword(unit)
                    .keywordIf(end != null, "BETWEEN")
                    .node(start)
                    .node("AND", end)
                    .keywordIf(exclusion != null, "EXCLUDE")
                    .keyword(exclusion);
        }
    }

    /** One end of a frame. Only PRECEDING and FOLLOWING have an offset. */
    public record Bound(BoundKind kind, @Nullable Expression offset) implements Node {

        @Override
        public void print(SqlWriter out) {
            out.node(offset).keyword(kind);
        }
    }

    /** What a frame counts. */
    public enum Unit {
        RANGE,
        ROWS,
        GROUPS
    }

    /** Where a frame starts or ends. */
    public enum BoundKind {
        UNBOUNDED_PRECEDING,
        PRECEDING,
        CURRENT_ROW,
        FOLLOWING,
        UNBOUNDED_FOLLOWING
    }

    /** What a frame leaves out. */
    public enum Exclusion {
        CURRENT_ROW,
        GROUP,
        TIES
    }

    static void printFilterAndOver(SqlWriter out, @Nullable Expression filter, @Nullable Window over) {
        if (filter != null) {
            out.keyword("FILTER").open().node("WHERE", filter).close();
        }
        out.node("OVER", over);
    }

    public Window withBase(@Nullable String replacement) {
        return new Window(replacement, reference, partitionBy, orderBy, frame, position);
    }

    public Window withReference(boolean replacement) {
        return new Window(base, replacement, partitionBy, orderBy, frame, position);
    }

    public Window withPartitionBy(List<Expression> replacement) {
        return new Window(base, reference, replacement, orderBy, frame, position);
    }

    public Window withOrderBy(List<SortKey> replacement) {
        return new Window(base, reference, partitionBy, replacement, frame, position);
    }

    public Window withFrame(@Nullable Frame replacement) {
        return new Window(base, reference, partitionBy, orderBy, replacement, position);
    }

    @Override
    public void print(SqlWriter out) {
        if (reference) {
            out.identifier(base);
        } else {
            out.open()
                    .identifier(base)
                    .list("PARTITION BY", partitionBy)
                    .list("ORDER BY", orderBy)
                    .node(frame)
                    .close();
        }
    }
}
