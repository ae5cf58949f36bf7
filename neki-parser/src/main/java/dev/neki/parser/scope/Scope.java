package dev.neki.parser.scope;

import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.With;
import dev.neki.parser.scope.TableUse.Role;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The names that are visible at one place in a tree: common tables and items of FROM. It is immutable, and the nodes that
 * it returns are those of the tree as it was before any rewriting.
 */
public final class Scope {
    static final Scope EMPTY = new Scope(null, null, Role.NAMED);

    private final @Nullable CommonTables commonTables;
    private final @Nullable RangeVariable variables;

    /** What a relation is that stands right here. */
    private final Role role;

    /** The first so many items of a WITH clause, and those of the clauses around it. */
    private record CommonTables(
            With clause,
            Map<String, Integer> indexes,
            int visible,
            @Nullable CommonTables outer) {}

    /** An item of FROM under the name that qualifies its columns, and the items that it hides if they have that name. */
    record RangeVariable(
            String name, FromItem item, Role role, @Nullable RangeVariable outer) {
        /** Returns the relation, if a column can be qualified by its schema too; Postgres allows that only with no alias. */
        @Nullable
        TableRef unaliasedRelation() {
            return item instanceof TableRef table && table.alias() == null && role.isRelation() ? table : null;
        }
    }

    private Scope(@Nullable CommonTables commonTables, @Nullable RangeVariable variables, Role role) {
        this.commonTables = commonTables;
        this.variables = variables;
        this.role = role;
    }

    /** Tells what the name is that stands at this place. */
    public Role roleOf(TableRef table) {
        boolean common = role == Role.READ
                && table.name().schema() == null
                && commonTable(table.name().name()) != null;
        return common ? Role.COMMON_TABLE : role;
    }

    /** Returns the common table that a name without a schema would refer to in FROM, or null. */
    public @Nullable CommonTable commonTable(String name) {
        for (CommonTables level = commonTables; level != null; level = level.outer()) {
            Integer index = level.indexes().get(name);
            if (index != null && index < level.visible()) {
                return level.clause().tables().get(index);
            }
        }
        return null;
    }

    /** Returns the nearest item of FROM, or the target of a write, that goes by a name; or null. */
    public @Nullable FromItem item(String name) {
        List<RangeVariable> named = variables(name);
        return named.isEmpty() ? null : named.getFirst().item();
    }

    /** Returns the item that a qualified column belongs to. It is null for a bare column, which takes a catalog to place. */
    public @Nullable FromItem itemOf(ColumnRef column) {
        RangeVariable variable = variableOf(column);
        return variable == null ? null : variable.item();
    }

    @Nullable
    RangeVariable variableOf(ColumnRef column) {
        List<String> qualifier = Columns.qualifier(column);
        if (qualifier.isEmpty()) {
            return null;
        }
        RangeVariable onSearchPath = null;
        for (RangeVariable variable : variables(qualifier.getLast())) {
            TableRef table = variable.unaliasedRelation();
            if (qualifier.size() == 1
                    || (table != null
                            && qualifier
                                    .get(qualifier.size() - 2)
                                    .equals(table.name().schema()))) {
                return variable;
            }
            if (onSearchPath == null && table != null && table.name().schema() == null) {
                onSearchPath = variable;
            }
        }
        return onSearchPath;
    }

    /** Returns all that go by a name, the nearest first. */
    List<RangeVariable> variables(String name) {
        List<RangeVariable> named = new ArrayList<>();
        for (RangeVariable variable = variables; variable != null; variable = variable.outer()) {
            if (variable.name().equals(name)) {
                named.add(variable);
            }
        }
        return named;
    }

    Role role() {
        return role;
    }

    Scope as(Role replacement) {
        return replacement == role ? this : new Scope(commonTables, variables, replacement);
    }

    /** Adds all the common tables of a clause. */
    Scope with(@Nullable With clause) {
        if (clause == null) {
            return this;
        }
        Map<String, Integer> indexes = new HashMap<>();
        for (int index = 0; index < clause.tables().size(); index++) {
            indexes.putIfAbsent(clause.tables().get(index).name(), index);
        }
        return new Scope(new CommonTables(clause, indexes, clause.tables().size(), commonTables), variables, role);
    }

    /** Hides all but the first so many common tables of the clause that was added last. */
    Scope upToCommonTable(int visible) {
        CommonTables last = commonTables;
        return last == null
                ? this
                : new Scope(new CommonTables(last.clause(), last.indexes(), visible, last.outer()), variables, role);
    }

    /** Adds the names that an item of FROM shows to the rest of its query. */
    Scope with(FromItem from, Role itemRole) {
        RangeVariable added = variables;
        Deque<FromItem> pending = new ArrayDeque<>(List.of(from));
        while (!pending.isEmpty()) {
            FromItem item = pending.pop();
            String name = nameOf(item);
            if (name != null) {
                Role found = item instanceof TableRef table ? as(itemRole).roleOf(table) : itemRole;
                added = new RangeVariable(name, item, found, added);
            }
            if (item instanceof Join join && join.alias() == null) {
                pending.push(join.right());
                pending.push(join.left());
            }
        }
        return new Scope(commonTables, added, role);
    }

    private static @Nullable String nameOf(FromItem item) {
        Alias alias = item.alias();
        if (alias != null) {
            return alias.name();
        }
        return switch (item) {
            case TableRef table -> table.name().name();
            case Join join -> join.usingAlias();
            case FunctionTable table
            when table.calls().getFirst().function() instanceof FunctionCall call ->
                call.name().name();
            default -> null;
        };
    }
}
