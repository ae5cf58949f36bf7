package dev.neki.parser.scope;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.IntoClause;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RelationStatement;
import dev.neki.parser.ast.ReplicationStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Truncate;
import dev.neki.parser.ast.With;
import dev.neki.parser.scope.TableUse.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a node can see, and Postgres's rules for what its children then can.
 *
 * @param lateral the scope with the items of FROM on the node's left, which only some kinds of item may refer to
 */
record Visibility(Scope scope, Scope lateral) {
    static Visibility of(Scope scope) {
        return new Visibility(scope, scope);
    }

    /** Returns what each of a node's children sees, given what the node does. */
    List<Visibility> ofChildren(Node node, List<Node> children) {
        Scope plain = scope.as(Role.NAMED);
        IntFunction<Visibility> child = switch (node) {
            case Query query -> inStatement(query.with(), null, children)::get;
            case Modification write -> inStatement(write.with(), write, children)::get;
            // The statement has put the whole clause in scope.
            case With clause -> index -> of(clause.recursive() ? plain : plain.upToCommonTable(index));
            case Join join -> index -> inJoin(join, index);
            case DerivedTable table -> all(table.lateral() ? lateral.as(Role.NAMED) : plain);
            case TableRef table -> all(plain);
            case FromItem function -> all(lateral.as(Role.NAMED));
            case Locking locking -> all(scope.as(Role.LOCKED_ITEM));
            case Truncate truncate -> all(scope.as(Role.WRITTEN));
            case Copy copy when copy.table() != null -> about(copy.table(), copy.from() ? Role.WRITTEN : Role.READ);
            case IntoClause into -> all(scope.as(Role.CREATED));
            case CreateTableAs create -> first(Role.CREATED, plain);
            case RelationStatement.CreateSequence create -> first(Role.CREATED, plain);
            case CreateView view -> first(Role.CREATED, view.recursive() ? plain.with(itself(view)) : plain);
            case CreateTable create -> about(create.table(), Role.CREATED);
            case AlterTable alter -> about(alter.table(), Role.NAMED);
            case CreateIndex create -> about(create.table(), Role.NAMED);
            case RuleStatement.CreatePolicy policy -> about(policy.table(), Role.NAMED);
            case RuleStatement.AlterPolicy policy -> about(policy.table(), Role.NAMED);
            case ReplicationStatement.PublishedTable published -> about(published.table(), Role.NAMED);
            default -> all(plain);
        };
        return IntStream.range(0, children.size()).mapToObj(child).toList();
    }

    /** A query's or a write's own items of FROM are those of its children that are {@link FromItem}s. */
    private List<Visibility> inStatement(@Nullable With with, @Nullable Modification write, List<Node> children) {
        Scope outer = scope.as(Role.NAMED).with(with);
        Scope inner = outer;
        Role role = write == null ? Role.READ : Role.WRITTEN;
        List<@Nullable Visibility> placed = new ArrayList<>();
        for (Node child : children) {
            if (child instanceof FromItem item) {
                placed.add(new Visibility(outer.as(role), inner));
                inner = inner.with(item, role);
                role = Role.READ;
            } else {
                boolean beforeFrom = child instanceof With || (write instanceof Insert && child instanceof Query);
                placed.add(beforeFrom ? of(outer) : null);
            }
        }
        Visibility rest = of(inner);
        return placed.stream().map(place -> place == null ? rest : place).toList();
    }

    private Visibility inJoin(Join join, int index) {
        return switch (index) {
            case 0 -> this;
            case 1 -> new Visibility(scope, lateral.with(join.left(), scope.role()));
            default ->
                of(scope.with(join.left(), scope.role())
                        .with(join.right(), scope.role())
                        .as(Role.NAMED));
        };
    }

    /** A recursive view is a recursive common table under the view's name. */
    private static With itself(CreateView view) {
        return new With(
                true,
                List.of(new CommonTable(view.view().name().name(), view.columns(), null, view.query(), null, null)));
    }

    /** For a statement whose first child is a table, by whose name its expressions can qualify columns. */
    private IntFunction<Visibility> about(TableRef table, Role role) {
        return first(role, scope.as(Role.NAMED).with(table, Role.NAMED));
    }

    private IntFunction<Visibility> first(Role role, Scope rest) {
        return index -> of(index == 0 ? scope.as(role) : rest);
    }

    private static IntFunction<Visibility> all(Scope scope) {
        Visibility shared = of(scope);
        return index -> shared;
    }
}
