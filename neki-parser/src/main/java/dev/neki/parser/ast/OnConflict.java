package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** ON CONFLICT. With no assignments it is DO NOTHING. */
public record OnConflict(
        List<IndexElement> target,
        @Nullable Expression targetWhere,
        @Nullable String constraint,
        List<Assignment> assignments,
        @Nullable Expression where,
        Position position)
        implements Node {
    public OnConflict {
        target = List.copyOf(target);
        assignments = List.copyOf(assignments);
    }

    public OnConflict(
            List<IndexElement> target,
            @Nullable Expression targetWhere,
            @Nullable String constraint,
            List<Assignment> assignments,
            @Nullable Expression where) {
        this(target, targetWhere, constraint, assignments, where, Position.NONE);
    }

    public OnConflict withTarget(List<IndexElement> replacement) {
        return new OnConflict(replacement, targetWhere, constraint, assignments, where, position);
    }

    public OnConflict withTargetWhere(@Nullable Expression replacement) {
        return new OnConflict(target, replacement, constraint, assignments, where, position);
    }

    public OnConflict withConstraint(@Nullable String replacement) {
        return new OnConflict(target, targetWhere, replacement, assignments, where, position);
    }

    public OnConflict withAssignments(List<Assignment> replacement) {
        return new OnConflict(target, targetWhere, constraint, replacement, where, position);
    }

    public OnConflict withWhere(@Nullable Expression replacement) {
        return new OnConflict(target, targetWhere, constraint, assignments, replacement, position);
    }

    @Override
    public void print(SqlWriter out) {
        out.clause("ON CONFLICT");
        if (!target.isEmpty()) {
            out.group(target);
        }
        out.node("WHERE", targetWhere).identifier("ON CONSTRAINT", constraint);
        out.keywordIf(assignments.isEmpty(), "DO NOTHING")
                .list("DO UPDATE SET", assignments)
                .node("WHERE", where);
    }
}
