package dev.neki.parser.ast;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Walks and rewrites whole trees. Nothing here recurses, so depth costs no stack. */
public final class Trees {
    private Trees() {}

    /** Visits the root and the nodes below it, parents first. Where the visitor returns false, children are skipped. */
    public static void walk(Node root, Predicate<Node> visitor) {
        Deque<Node> pending = new ArrayDeque<>();
        pending.push(root);
        while (!pending.isEmpty()) {
            Node node = pending.pop();
            if (visitor.test(node)) {
                node.children().reversed().forEach(pending::push);
            }
        }
    }

    /** Returns every node of a type, the root included, parents first. */
    public static <T> List<T> findAll(Node root, Class<T> type) {
        List<T> found = new ArrayList<>();
        walk(root, node -> {
            if (type.isInstance(node)) {
                found.add(type.cast(node));
            }
            return true;
        });
        return found;
    }

    /** Returns every name, operator and constant that a tree holds as a string, in no particular order. */
    public static List<String> strings(Node root) {
        List<String> strings = new ArrayList<>();
        walk(root, node -> {
            RecordShape.of(node).addStrings(node, strings);
            return true;
        });
        return strings;
    }

    /** Applies a rule to every node, children first. Subtrees that the rule leaves alone are shared with the original. */
    public static Node rewrite(Node root, UnaryOperator<Node> rule) {
        return rewrite(root, node -> true, rule);
    }

    /** Applies a rule to the root and the nodes below it, children first, but not below a node that {@code enter} refuses. */
    public static Node rewrite(Node root, Predicate<Node> enter, UnaryOperator<Node> rule) {
        Deque<Frame> path = new ArrayDeque<>();
        Frame frame = Frame.of(root, enter);
        while (true) {
            if (frame.rewritten.size() < frame.children.size()) {
                path.push(frame);
                frame = Frame.of(frame.children.get(frame.rewritten.size()), enter);
                continue;
            }
            Node result = rule.apply(frame.children.isEmpty() ? frame.node : frame.node.withChildren(frame.rewritten));
            if (path.isEmpty()) {
                return result;
            }
            frame = path.pop();
            frame.rewritten.add(result);
        }
    }

    /** Compares a node with another by components, at any depth. A node that can nest in itself uses it for equals. */
    public static boolean equal(Node root, @Nullable Object other) {
        return Structure.equal(root, other);
    }

    /** Returns the hash code that goes with {@link #equal}. */
    public static int hash(Node root) {
        return Structure.hash(root);
    }

    /** Returns what a record's {@code toString} would, at any depth. */
    public static String describe(Node root) {
        return Structure.describe(root);
    }

    private record Frame(Node node, List<Node> children, List<Node> rewritten) {
        static Frame of(Node node, Predicate<Node> enter) {
            return new Frame(node, enter.test(node) ? node.children() : List.of(), new ArrayList<>());
        }
    }
}
