package dev.neki.parser.scope;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Trees;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;

/** Does what {@link Trees} does, and gives each node's {@link Scope} too. Start at a whole statement. */
public final class ScopedTrees {
    private ScopedTrees() {}

    /** Visits the root and the nodes below it, parents first. Where the visitor returns false, children are skipped. */
    public static void walk(Node root, BiPredicate<Node, Scope> visitor) {
        traverse(root, visitor, (node, scope) -> node);
    }

    /** Applies a rule to every node, children first. What the rule returns is not visited again. */
    public static Node rewrite(Node root, BiFunction<Node, Scope, Node> rule) {
        return traverse(root, (node, scope) -> true, rule);
    }

    private static Node traverse(Node root, BiPredicate<Node, Scope> enter, BiFunction<Node, Scope, Node> rule) {
        // For each node on the path from the root: its own scope, and those of its children that are yet to be entered.
        record Level(Scope scope, Iterator<Visibility> children) {}
        Deque<Level> path = new ArrayDeque<>();
        return Trees.rewrite(
                root,
                node -> {
                    Visibility visible = path.isEmpty()
                            ? Visibility.of(Scope.EMPTY)
                            : path.element().children().next();
                    path.push(new Level(
                            visible.scope(),
                            visible.ofChildren(node, node.children()).iterator()));
                    return enter.test(node, visible.scope());
                },
                node -> rule.apply(node, path.pop().scope()));
    }
}
