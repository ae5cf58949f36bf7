package dev.neki.parser.scope;

import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * Renames the common tables that would hide relations which a rewrite is about to name.
 *
 * <pre>
 * WITH members AS (…) SELECT … FROM members   =>   WITH cte_1 AS (…) SELECT … FROM cte_1 AS members
 * </pre>
 */
final class RenameCommonTables {
    private RenameCommonTables() {}

    static Statement awayFrom(Collection<QualifiedName> relations, Statement statement) {
        Set<String> needed = new HashSet<>();
        relations.stream().filter(name -> name.schema() == null).forEach(name -> needed.add(name.name()));
        if (needed.isEmpty()) {
            return statement;
        }
        Set<String> taken = new HashSet<>(needed);
        Set<String> hiding = new LinkedHashSet<>();
        Trees.walk(statement, node -> {
            if (node instanceof TableRef table) {
                taken.add(table.name().name());
            } else if (node instanceof CommonTable table) {
                taken.add(table.name());
                hiding.add(table.name());
            } else if (node instanceof CreateView view
                    && view.recursive()
                    && needed.contains(view.view().name().name())) {
                throw new RewriteException("the recursive view " + view.view().name() + " would hide a table");
            }
            return true;
        });
        hiding.retainAll(needed);
        Map<String, String> newNames = new HashMap<>();
        int number = 0;
        for (String name : hiding) {
            do {
                newNames.put(name, "cte_" + ++number);
            } while (taken.contains(newNames.get(name)));
        }
        return newNames.isEmpty() ? statement : rename(statement, newNames);
    }

    private static Statement rename(Statement statement, Map<String, String> newNames) {
        return (Statement) ScopedTrees.rewrite(statement, (node, scope) -> switch (node) {
            case CommonTable table -> table.withName(newNames.getOrDefault(table.name(), table.name()));
            case TableRef table
            when scope.roleOf(table) == TableUse.Role.COMMON_TABLE -> {
                String name = table.name().name();
                yield RenameTables.keepingItsName(table, QualifiedName.of(newNames.getOrDefault(name, name)));
            }
            default -> node;
        });
    }
}
