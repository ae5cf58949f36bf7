package dev.neki.planner.bind;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.typing.Expressions;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Keeps a sample of so many rows at that size, when each shard takes one of its own.
 *
 * <pre>
 * t TABLESAMPLE system_rows(n)    =&gt;    (SELECT * FROM t TABLESAMPLE system_rows(n) ORDER BY random() LIMIT n)
 * </pre>
 *
 * Not valid for a volatile count, which would be computed several times.
 */
public final class RowSamples {
    private static final Pattern BY_COUNT = Pattern.compile("(?i)\\s*TABLESAMPLE\\s+(\\S+\\.)?system_rows\\s*\\(.*");

    private RowSamples() {}

    /** Whether the binder puts a limit on this sample. */
    public static boolean isLimited(Template sample) {
        return BY_COUNT.matcher(sample.fragments().getFirst()).matches()
                && sample.operands().size() == 1
                && !Scalars.isVolatile(sample.operands().getFirst());
    }

    static Rel limited(Rel rows, Template sample, Binding binding) {
        Expressions build = new Expressions(binding.catalog());
        Assignment draw = binding.ids().assign("draw", build.call("random"));
        Scalar count = binding.conversions().cast(sample.operands().getFirst(), SqlType.BIGINT);
        // A negative count is for the scan to report.
        return new Rel.Limit(
                new Rel.Sort(Rel.Project.adding(rows, List.of(draw)), List.of(SortKey.ascending(draw.column()))),
                build.call("abs", count),
                null,
                List.of());
    }
}
