package dev.neki.conformance.project;

import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.ConditionalExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.SwitchExpressionTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Works out from source code the texts that a string expression may have. What is known only at run time is
 * {@link #UNKNOWN}.
 *
 * @param place where the expression stands
 * @param arguments the texts of the enclosing method's parameters, in one of its calls
 */
record Wording(TreePath place, Map<String, List<String>> arguments) {
    static final String UNKNOWN = "…";

    /** Stands for one of the texts that {@link Cause} lists. */
    static final String CAUSE = "[cause](#causes)";

    private static final Pattern GIVES_CAUSE =
            Pattern.compile("cause|obstacle|problem|(?s:.*\\.(obstacle|shortfall|problem)\\(.*)");

    /** Returns a wording for each call that the place's file makes of the method around it, or one if it makes none. */
    static List<Wording> at(TreePath place) {
        List<Wording> wordings = new ArrayList<>();
        enclosingMethod(place).ifPresent(method -> {
            List<? extends VariableTree> parameters = ((MethodTree) method.getLeaf()).getParameters();
            for (TreePath call : callsOf(method)) {
                List<? extends Tree> given = ((MethodInvocationTree) call.getLeaf()).getArguments();
                Wording caller = new Wording(call, Map.of());
                Map<String, List<String>> arguments = new HashMap<>();
                for (int index = 0; index < given.size(); index++) {
                    arguments.put(parameters.get(index).getName().toString(), caller.texts(given.get(index)));
                }
                wordings.add(new Wording(place, arguments));
            }
        });
        return wordings.isEmpty() ? List.of(new Wording(place, Map.of())) : wordings;
    }

    /** Returns the nodes of a type below a root, in the order of the source. */
    static List<TreePath> find(TreePath root, Class<? extends Tree> type) {
        List<TreePath> found = new ArrayList<>();
        new TreePathScanner<@Nullable Void, @Nullable Void>() {
            @Override
            public @Nullable Void scan(@Nullable Tree tree, @Nullable Void nothing) {
                if (type.isInstance(tree)) {
                    found.add(new TreePath(getCurrentPath(), tree));
                }
                return super.scan(tree, null);
            }
        }.scan(root, null);
        return found;
    }

    List<String> texts(Tree expression) {
        return switch (expression) {
            case LiteralTree literal -> List.of(String.valueOf(literal.getValue()));
            case ParenthesizedTree parenthesized -> texts(parenthesized.getExpression());
            case ConditionalExpressionTree choice ->
                anyOf(Stream.of(choice.getTrueExpression(), choice.getFalseExpression()));
            case SwitchExpressionTree choice -> anyOf(choice.getCases().stream().map(each -> each.getBody()));
            case BinaryTree sum
            when sum.getKind() == Tree.Kind.PLUS ->
                texts(sum.getLeftOperand()).stream()
                        .flatMap(left -> texts(sum.getRightOperand()).stream().map(left::concat))
                        .toList();
            case MethodInvocationTree call
            when call.getMethodSelect() instanceof MemberSelectTree method
                    && method.getIdentifier().contentEquals("formatted") ->
                texts(method.getExpression()).stream()
                        .map(format -> format.replaceAll("%[\\d$,]*[sd]", UNKNOWN))
                        .toList();
            case MethodInvocationTree call
            when returned(call).isPresent() -> texts(returned(call).orElseThrow());
            case IdentifierTree variable -> valuesOf(variable.getName().toString());
            default -> unknown(expression.toString());
        };
    }

    /** Returns the expression that a call's method returns, if that is in this file and is nothing but a sum of texts. */
    private Optional<Tree> returned(MethodInvocationTree call) {
        return find(new TreePath(place.getCompilationUnit()), MethodTree.class).stream()
                .map(path -> (MethodTree) path.getLeaf())
                .filter(method ->
                        method.getName().contentEquals(call.getMethodSelect().toString())
                                && String.valueOf(method.getReturnType()).equals("String")
                                && method.getBody() != null)
                .flatMap(method -> method.getBody().getStatements().stream().limit(1))
                .flatMap(first ->
                        first instanceof ReturnTree only ? Stream.<Tree>of(only.getExpression()) : Stream.empty())
                .filter(value -> value.getKind() == Tree.Kind.PLUS)
                .findFirst();
    }

    private List<String> anyOf(Stream<? extends Tree> choices) {
        return choices.flatMap(choice -> texts(choice).stream()).toList();
    }

    private List<String> valuesOf(String variable) {
        if (arguments.containsKey(variable)) {
            return arguments.get(variable);
        }
        boolean constant = variable.matches("[A-Z_]+");
        Optional<TreePath> scope =
                constant ? Optional.of(new TreePath(place.getCompilationUnit())) : enclosingMethod(place);
        List<String> texts = anyOf(scope.stream()
                .flatMap(root -> find(root, Tree.class).stream())
                .flatMap(path -> Stream.ofNullable(valueGiven(path.getLeaf(), variable)))
                .filter(value -> value.getKind() != Tree.Kind.NULL_LITERAL));
        return texts.isEmpty() ? unknown(variable) : texts;
    }

    private static List<String> unknown(String expression) {
        return List.of(GIVES_CAUSE.matcher(expression).matches() ? CAUSE : UNKNOWN);
    }

    /** Returns what a declaration or an assignment gives to a variable, unless that builds on the variable itself. */
    private static @Nullable Tree valueGiven(Tree node, String variable) {
        Tree value = switch (node) {
            case VariableTree declared
            when declared.getName().contentEquals(variable)
                    && String.valueOf(declared.getType()).equals("String") -> declared.getInitializer();
            case AssignmentTree assignment
            when assignment.getVariable().toString().equals(variable) -> assignment.getExpression();
            default -> null;
        };
        return value != null && value.toString().startsWith(variable + " +") ? null : value;
    }

    private static Optional<TreePath> enclosingMethod(TreePath place) {
        return StreamSupport.stream(place.spliterator(), false)
                .filter(MethodTree.class::isInstance)
                .findFirst()
                .map(method -> TreePath.getPath(place.getCompilationUnit(), method));
    }

    private static List<TreePath> callsOf(TreePath declaration) {
        MethodTree method = (MethodTree) declaration.getLeaf();
        return find(new TreePath(declaration.getCompilationUnit()), MethodInvocationTree.class).stream()
                .filter(path -> path.getLeaf() instanceof MethodInvocationTree call
                        && method.getName().contentEquals(call.getMethodSelect().toString())
                        && call.getArguments().size() == method.getParameters().size())
                .toList();
    }
}
