package dev.neki.conformance.project;

import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of cause that several refusals share, each with the methods that word it or that are called with it. */
enum Cause {
    CODE("Code that no shard can run", "footprint/Footprint.java", "obstacle.*|shortfall|centralNeed"),
    STEPS("A statement in steps", "WriteRefusals.inSteps"),
    STAGING("A COPY through a temporary table", "StagingTable.cannotStage"),
    RIGHT("A right that the role lacks", "WriteRefusals.lacksRight"),
    TRIGGER("A trigger that cannot run", "WriteRefusals.cannotFire|fired.refusal"),
    VALUE("A change that a value cannot outlast", "RoutineHost.outdatedValue"),
    PLACE("A place where the router cannot call a function", "(Applies.)?cannotCall"),
    CONSTRAINT("A key that cannot hold", "cannotHold"),
    ROW("A row that cannot move", "WriteRefusals.cannotMove"),
    MOVE("A table whose rows cannot move", "write/MovePlanner.java", "obstacle"),
    MOVED_ROW("A table whose rows cannot move", "write/MovedRows.java", "obstacle"),
    REKEYED_ROW("A key that a trigger or ON CONFLICT sets", "write/RekeyedRows.java", "obstacle"),
    KEY("A column that cannot be a shard key", "catalog/Placements.java", ".*");

    final String title;
    private final @Nullable String file;
    private final String methods;

    /** Takes the methods whose last argument is such a cause, as their callers name them. */
    Cause(String title, String methods) {
        this(title, null, methods);
    }

    /** Takes a file's methods whose strings are such causes. */
    Cause(String title, @Nullable String file, String methods) {
        this.title = title;
        this.file = file;
        this.methods = methods;
    }

    List<String> texts() {
        return (file == null ? arguments() : stringsIn(file))
                .distinct()
                .sorted()
                .toList();
    }

    private Stream<String> arguments() {
        return Sources.JAVA.units().stream()
                .flatMap(unit -> Wording.find(new TreePath(unit), MethodInvocationTree.class).stream())
                .flatMap(path -> path.getLeaf() instanceof MethodInvocationTree call
                                && call.getMethodSelect().toString().matches(methods)
                        ? new Wording(path, Map.of()).texts(call.getArguments().getLast()).stream()
                        : Stream.empty())
                .filter(text -> !text.equals(Wording.CAUSE));
    }

    /** Leaves out the strings that a variable holds as a part of others. */
    private Stream<String> stringsIn(String file) {
        return Sources.JAVA.units().stream()
                .filter(unit -> unit.getSourceFile().getName().endsWith(file))
                .flatMap(unit -> Wording.find(new TreePath(unit), MethodTree.class).stream())
                .filter(method ->
                        ((MethodTree) method.getLeaf()).getName().toString().matches(methods))
                .flatMap(method -> Wording.find(method, LiteralTree.class).stream())
                .filter(literal -> literal.getLeaf().getKind() == Tree.Kind.STRING_LITERAL)
                .map(Cause::whole)
                .filter(text -> !(text.getParentPath().getLeaf() instanceof VariableTree))
                .flatMap(text -> new Wording(text, Map.of()).texts(text.getLeaf()).stream());
    }

    private static TreePath whole(TreePath part) {
        return part.getParentPath().getLeaf().getKind() == Tree.Kind.PLUS ? whole(part.getParentPath()) : part;
    }
}
