package dev.neki.conformance.project;

import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import java.util.List;
import java.util.Map;

/** The kinds of cause that several refusals share, each with the methods that word it. */
enum Cause {
    CODE("Code that no shard can run", "footprint/Footprint.java", "obstacle|shortfall|centralNeed"),
    MOVE("A row that cannot move", "write/MovePlanner.java", "obstacle"),
    MOVED_ROW("A row that cannot move", "write/MovedRows.java", "obstacle"),
    REKEYED_ROW("A key that a trigger or ON CONFLICT sets", "write/RekeyedRows.java", "obstacle"),
    KEY("A column that cannot be a shard key", "catalog/Placements.java", ".*");

    final String title;
    private final String file;
    private final String methods;

    Cause(String title, String file, String methods) {
        this.title = title;
        this.file = file;
        this.methods = methods;
    }

    /** Returns the texts of those methods' strings, but for the ones that a variable holds as a part of others. */
    List<String> texts() {
        return Sources.JAVA.units().stream()
                .filter(unit -> unit.getSourceFile().getName().endsWith(file))
                .flatMap(unit -> Wording.find(new TreePath(unit), MethodTree.class).stream())
                .filter(method ->
                        ((MethodTree) method.getLeaf()).getName().toString().matches(methods))
                .flatMap(method -> Wording.find(method, LiteralTree.class).stream())
                .filter(literal -> literal.getLeaf().getKind() == Tree.Kind.STRING_LITERAL)
                .map(Cause::whole)
                .filter(text -> !(text.getParentPath().getLeaf() instanceof VariableTree))
                .flatMap(text -> new Wording(text, Map.of()).texts(text.getLeaf()).stream())
                .distinct()
                .sorted()
                .toList();
    }

    private static TreePath whole(TreePath part) {
        return part.getParentPath().getLeaf().getKind() == Tree.Kind.PLUS ? whole(part.getParentPath()) : part;
    }
}
