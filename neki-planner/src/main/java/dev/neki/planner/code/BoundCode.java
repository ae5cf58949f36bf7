package dev.neki.planner.code;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Node;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Stored code as bound trees, in which its variables are columns that no operator defines.
 *
 * @param statements its queries and writes
 * @param expressions its expressions, with the casts that its assignments make
 * @param unbound its utility statements, and whatever could not be bound
 * @param commands the commands of its EXECUTEs that are not known to the letter
 * @param inputs what it is given, by names such as {@code [$1]} for its first input and {@code [new, id]}
 * @param assignments for each variable and each field of one, all that it may be assigned
 */
public record BoundCode(
        List<Rel> statements,
        List<Scalar> expressions,
        List<Node> unbound,
        List<Expression> commands,
        Map<List<String>, Column> inputs,
        Map<Column, List<Value>> assignments,
        Set<Feature> features) {
    /** A value in any of the rows of a query. */
    public record Value(Rel rows, Scalar value) {}

    /** Something that code does, and that its trees do not show. */
    public enum Feature {
        /** Has an exception handler. */
        HANDLES_ERRORS,
        /** Sends the client a notice. */
        RAISES_NOTICES,
        /** Commits or rolls back. */
        ENDS_TRANSACTION,
        /** Calls a wrapper of {@code now()} or its kin. */
        READS_ROUTER_TIME,
        /** Calls the wrapper of {@code statement_timestamp()}. */
        READS_ROUTER_STATEMENT_TIME
    }
}
