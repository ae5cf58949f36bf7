package dev.neki.planner.sql;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Prints one INSERT, UPDATE, DELETE or MERGE. */
final class ModificationPrinter {
    private final Draft draft;
    private final Scope outer;
    private final Map<Column, String> references = new HashMap<>();
    private final ScalarPrinter scalars;

    /** The other tables that the statement reads, whose computed columns its expressions may use. */
    private Select joined;

    ModificationPrinter(Draft draft, Scope outer) {
        this.draft = draft;
        this.outer = outer;
        this.scalars = new ScalarPrinter(draft, outer.nested(references));
        this.joined = new Select(outer);
    }

    String print(Modification write, List<Column> outputs, List<String> names) {
        if (write.returning().view() != null) {
            throw new IllegalArgumentException("SQL has no way to say a view's rules in a write to its table");
        }
        Rel.Scan target = write.target();
        String alias = draft.alias(target.alias());
        FromItems items = new FromItems(draft, outer);
        references.putAll(items.references(alias, target.columns()));
        references.putAll(items.references("old", write.returning().before()));
        references.putAll(items.references("new", write.returning().after()));
        String table = FromItems.named(target.table(), alias);
        String scanned = (target.only() ? "ONLY " : "") + table;
        String statement = switch (write) {
            case Modification.Insert insert -> "INSERT INTO " + table + insert(insert.withoutImplied());
            case Modification.Update update -> {
                String from = join(" FROM ", update.from(), write);
                yield "UPDATE " + scanned + " SET " + assignments(update.writes()) + from + where(update.condition());
            }
            case Modification.Delete delete ->
                "DELETE FROM " + scanned + join(" USING ", delete.using(), write) + where(delete.condition());
            case Merge merge -> "MERGE INTO " + scanned + merge(merge);
        };
        Map<Column, Scalar> returned = Assignment.byColumn(write.returning().values());
        List<Scalar> values = outputs.stream()
                .map(column -> joined.inline(returned.getOrDefault(column, column)))
                .toList();
        return values.isEmpty() ? statement : statement + " RETURNING " + scalars.selectList(values, names);
    }

    private String insert(Modification.Insert insert) {
        String head = targets(insert.columns()) + overriding(insert.overriding());
        String source;
        if (insert.source() instanceof Rel.Values values && isPlainList(insert, values)) {
            source = insert.columns().isEmpty()
                    ? " DEFAULT VALUES"
                    : values.rows().stream().map(this::row).collect(Collectors.joining(", ", " VALUES ", ""));
        } else {
            source = " (" + new QueryPrinter(draft).subquery(insert.source(), insert.values(), outer) + ")";
        }
        return head + source + (insert.onConflict() == null ? "" : onConflict(insert.onConflict()));
    }

    private static boolean isPlainList(Modification.Insert insert, Rel.Values values) {
        return values.outputs().equals(insert.values())
                && (insert.columns().isEmpty()
                        ? values.rows().size() == 1
                        : !values.rows().isEmpty());
    }

    private String onConflict(Modification.OnConflict conflict) {
        references.putAll(new FromItems(draft, outer).references("excluded", conflict.excluded()));
        String arbiter = "";
        if (conflict.constraint() != null) {
            arbiter = " ON CONSTRAINT " + Quoting.identifier(conflict.constraint());
        } else if (!conflict.arbiter().isEmpty()) {
            arbiter = conflict.arbiter().stream().map(this::indexKey).collect(Collectors.joining(", ", " (", ")"))
                    + where(conflict.arbiterCondition());
        }
        String action = conflict.writes().isEmpty()
                ? "NOTHING"
                : "UPDATE SET " + assignments(conflict.writes()) + where(conflict.condition());
        return " ON CONFLICT" + arbiter + " DO " + action;
    }

    private String indexKey(Modification.IndexKey key) {
        String value = key.value() instanceof Column column
                ? Quoting.identifier(column.name())
                : "(" + scalars.print(key.value()) + ")";
        return key.options().isEmpty() ? value : value + " " + key.options();
    }

    private String merge(Merge merge) {
        StringBuilder text = new StringBuilder(join(" USING ", merge.source(), merge));
        text.append(" ON ").append(scalars.print(joined.inline(merge.condition())));
        for (Merge.When when : merge.actions()) {
            text.append(" WHEN ").append(when.match().name().replace('_', ' ').replace(" BY TARGET", ""));
            text.append(scalars.clause(" AND ", joined.inline(when.condition())))
                    .append(" THEN ");
            text.append(
                    switch (when.action()) {
                        case INSERT -> "INSERT" + mergedRow(when);
                        case UPDATE -> "UPDATE SET " + assignments(when.writes());
                        case DELETE -> "DELETE";
                        case NOTHING -> "DO NOTHING";
                    });
        }
        return text.toString();
    }

    private String mergedRow(Merge.When when) {
        List<Write> writes = when.writes().stream()
                .filter(write -> !write.target().implied())
                .toList();
        if (writes.isEmpty()) {
            return " DEFAULT VALUES";
        }
        return targets(writes.stream().map(Write::target).toList()) + overriding(when.overriding()) + " VALUES "
                + row(writes.stream().map(Write::value).toList());
    }

    private String join(String keyword, @Nullable Rel source, Modification write) {
        if (source == null) {
            return "";
        }
        SelectBuilder selects = new SelectBuilder(draft);
        Set<Column> needed = SelectBuilder.including(Set.of(), write.scalars());
        joined = selects.build(source, needed, outer);
        // MERGE has no WHERE for a filter to move to, and can pad its source with nulls.
        boolean fits = write instanceof Merge
                ? joined.where.isEmpty() && joined.values.values().stream().allMatch(joined::isLocalColumn)
                : write.scalars().stream().allMatch(joined::canInline);
        if (!fits || !joined.isJoinable()) {
            joined = selects.wrap(joined, needed);
        }
        references.putAll(joined.references);
        return keyword + joined.from;
    }

    private String where(Scalar condition) {
        List<Scalar> terms = new ArrayList<>(joined.where);
        terms.addFirst(joined.inline(condition));
        return scalars.clause(" WHERE ", Scalars.and(terms));
    }

    private String assignments(List<Write> writes) {
        List<String> assignments = new ArrayList<>();
        for (Write write : writes) {
            Subquery.SharedRow row = sharedRow(write);
            List<Write> together = row == null
                    ? List.of(write)
                    : writes.stream()
                            .filter(other -> row.isCopyOf(sharedRow(other)))
                            .toList();
            if (together.size() == 1) {
                assignments.add(target(write.target()) + " = " + stored(write.value()));
            } else if (together.getFirst().equals(write)) {
                assignments.add(fromOneSubquery(together));
            }
        }
        return String.join(", ", assignments);
    }

    /** Prints {@code (a, b) = (SELECT …)}, with the first write's copy of the subquery. */
    private String fromOneSubquery(List<Write> writes) {
        Subquery.Single first = (Subquery.Single) joined.inline(subquery(writes.getFirst()));
        List<Column> columns = writes.stream()
                .map(write -> requireNonNull(first.shared())
                        .columns()
                        .get(requireNonNull(sharedRow(write))
                                .columns()
                                .indexOf(subquery(write).column())))
                .toList();
        return targets(writes.stream().map(Write::target).toList()).strip() + " = ("
                + new QueryPrinter(draft).subquery(first.query(), columns, outer.nested(references)) + ")";
    }

    private static Subquery.@Nullable SharedRow sharedRow(Write write) {
        return ScalarPrinter.withoutAssignmentCasts(write.value()) instanceof Subquery.Single single
                ? single.shared()
                : null;
    }

    private static Subquery.Single subquery(Write write) {
        return (Subquery.Single) ScalarPrinter.withoutAssignmentCasts(write.value());
    }

    private String row(List<Scalar> values) {
        return values.stream().map(this::stored).collect(Collectors.joining(", ", "(", ")"));
    }

    private String stored(Scalar value) {
        return scalars.print(joined.inline(ScalarPrinter.withoutAssignmentCasts(value)));
    }

    private String targets(List<Modification.Target> targets) {
        return targets.isEmpty() ? "" : targets.stream().map(this::target).collect(Collectors.joining(", ", " (", ")"));
    }

    private String target(Modification.Target target) {
        String name = Quoting.identifier(target.name());
        return target.path() == null
                ? name
                : name + scalars.template(target.path().map(joined::inline));
    }

    private static String overriding(Modification.Overriding overriding) {
        return overriding == Modification.Overriding.NONE
                ? ""
                : " OVERRIDING " + overriding.name().replace('_', ' ');
    }
}
