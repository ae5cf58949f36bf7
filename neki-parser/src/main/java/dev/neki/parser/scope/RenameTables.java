package dev.neki.parser.scope;

import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.MaintenanceStatement.Reindex;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.SequenceOption;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Truncate;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.scope.TableUse.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Gives relations other names.
 *
 * <pre>
 * SELECT public.orders.id FROM public.orders   =>   SELECT orders.id FROM archive.old AS orders
 * </pre>
 *
 * The alias keeps every other reference right, even {@code row_to_json(orders)}, which only a catalog tells from a column.
 */
final class RenameTables {
    private final UnaryOperator<QualifiedName> rule;
    private final Map<QualifiedName, QualifiedName> newNames = new HashMap<>();

    RenameTables(UnaryOperator<QualifiedName> rule) {
        this.rule = rule;
    }

    Statement apply(Statement statement) {
        for (CreateView view : Trees.findAll(statement, CreateView.class)) {
            QualifiedName name = view.view().name();
            if (view.recursive() && !newName(name).name().equals(name.name())) {
                throw new RewriteException("cannot rename the recursive view " + name + ", which refers to itself");
            }
        }
        List<QualifiedName> introduced = Tables.uses(statement).stream()
                .filter(use -> use.role() == Role.READ)
                .map(use -> use.table().name())
                .filter(name -> !newName(name).equals(name))
                .map(this::newName)
                .toList();
        return (Statement) ScopedTrees.rewrite(RenameCommonTables.awayFrom(introduced, statement), this::rename);
    }

    /** Renames an item of FROM, which goes on qualifying its columns as before. */
    static TableRef keepingItsName(TableRef table, QualifiedName name) {
        boolean same = table.alias() != null || name.name().equals(table.name().name());
        return same
                ? table.withName(name)
                : table.withName(name).withAlias(Alias.of(table.name().name()));
    }

    private QualifiedName newName(QualifiedName name) {
        return newNames.computeIfAbsent(name, rule);
    }

    private Node rename(Node node, Scope scope) {
        return switch (node) {
            case TableRef table -> rename(table, scope.roleOf(table));
            case ColumnRef column -> requalify(column, scope);
            // These two read and write a table, but take no alias.
            case Copy copy
            when copy.table() != null -> copy.withTable(copy.table().withAlias(null));
            case Truncate truncate -> truncate.mapChildren(table -> ((TableRef) table).withAlias(null));
            case Reindex reindex
            when reindex.name() != null && namesRelation(reindex) ->
                new Reindex(reindex.options(), reindex.scope(), newName(reindex.name()));
            case TypeName type when type.columnType() -> type.withName(ofColumn(type.name()));
            case SequenceOption option
            when option.kind() == SequenceOption.Kind.OWNED_BY && option.name() != null ->
                option.withName(ofColumn(option.name()));
            case ObjectStatement.Comment comment
            when comment.kind() == ObjectKind.COLUMN -> comment.mapChildren(this::ofColumn);
            case ObjectStatement.SecurityLabel label
            when label.kind() == ObjectKind.COLUMN -> label.mapChildren(this::ofColumn);
            default -> node;
        };
    }

    private TableRef rename(TableRef table, Role role) {
        if (!role.isRelation() || newName(table.name()).equals(table.name())) {
            return table;
        }
        return takesAlias(role) ? keepingItsName(table, newName(table.name())) : table.withName(newName(table.name()));
    }

    private static boolean takesAlias(Role role) {
        return role == Role.READ || role == Role.WRITTEN;
    }

    private ColumnRef requalify(ColumnRef column, Scope scope) {
        Scope.RangeVariable variable = scope.variableOf(column);
        TableRef table = variable == null ? null : variable.unaliasedRelation();
        if (variable == null || table == null || newName(table.name()).equals(table.name())) {
            return column;
        }
        QualifiedName name = newName(table.name());
        boolean sameLastPart = name.name().equals(variable.name());
        if (Columns.qualifier(column).size() == 1 && (sameLastPart || takesAlias(variable.role()))) {
            return column;
        }
        if (sameLastPart || takesAlias(variable.role())) {
            if (Columns.needsNoSchema(column, scope)) {
                return Columns.withoutSchema(column);
            }
        } else if (scope.item(name.name()) == null) {
            return Columns.qualified(column, List.of(name.name()));
        }
        throw new RewriteException("cannot rename " + table.name() + ", because another item of FROM has the name that "
                + column.toSql() + " would need; give one of them an alias");
    }

    private static boolean namesRelation(Reindex reindex) {
        return reindex.scope() == Reindex.Scope.TABLE || reindex.scope() == Reindex.Scope.INDEX;
    }

    private Node ofColumn(Node object) {
        return object instanceof ObjectName.Named named ? new ObjectName.Named(ofColumn(named.name())) : object;
    }

    /** Renames the table in {@code table.column}. */
    private QualifiedName ofColumn(QualifiedName column) {
        int last = column.parts().size() - 1;
        if (last == 0) {
            return column;
        }
        List<String> parts = new ArrayList<>(
                newName(new QualifiedName(column.parts().subList(0, last))).parts());
        parts.add(column.name());
        return new QualifiedName(parts);
    }
}
