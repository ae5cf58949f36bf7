package dev.neki.planner.sql;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.plan.BindException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What all parts of the statement being written share: its parameters, aliases and common table expressions. */
final class Draft {
    private static final int MAX_PARAMETERS = 65_535;

    private final Catalog catalog;
    private final Purpose purpose;
    private final TypeNames types;
    private final Map<Slot, Integer> slots = new LinkedHashMap<>();
    private final UniqueNames aliases = new UniqueNames("excluded", "old", "new");
    private final UniqueNames cteNames = new UniqueNames();
    private final Map<Integer, CteNames> ctes = new HashMap<>();
    private final WithClause topCtes = new WithClause();

    /** The quoted names of a common table expression and of its columns. */
    record CteNames(String table, List<String> columns) {}

    /** Who reads the text: a shard that gets its inputs as arrays, one that has them in settings, or a person. */
    enum Purpose {
        ROUTE,
        STAGED_ROUTE,
        DISPLAY
    }

    Draft(Catalog catalog, Purpose purpose) {
        this.catalog = catalog;
        this.purpose = purpose;
        this.types = new TypeNames(catalog);
    }

    Catalog catalog() {
        return catalog;
    }

    boolean forDisplay() {
        return purpose == Purpose.DISPLAY;
    }

    boolean isStaged() {
        return purpose == Purpose.STAGED_ROUTE;
    }

    String typeName(SqlType type) {
        return types.name(type.oid(), type.modifier());
    }

    TypeNames types() {
        return types;
    }

    WithClause topCtes() {
        return topCtes;
    }

    List<Slot> slots() {
        return List.copyOf(slots.keySet());
    }

    String placeholder(Slot slot) {
        int number = slots.computeIfAbsent(slot, added -> slots.size() + 1);
        if (number > MAX_PARAMETERS) {
            throw new BindException("54000", "a statement for a shard can have at most 65535 parameters");
        }
        return "$" + number;
    }

    /** Returns an alias that no other FROM item of the statement has, so that no reference can be captured. */
    String alias(String hint) {
        return aliases.claim(hint);
    }

    /** Names a common table expression and its columns. SEARCH and CYCLE mention the columns, which then keep theirs. */
    CteNames declare(Cte cte) {
        UniqueNames unique = new UniqueNames();
        List<String> columns = cte.names().stream()
                .map(name -> cte.traversal() == null ? unique.claim(name) : Quoting.identifier(name))
                .toList();
        CteNames names = new CteNames(cteNames.claim(cte.name()), columns);
        ctes.put(cte.id(), names);
        return names;
    }

    CteNames cte(int id) {
        return Objects.requireNonNull(ctes.get(id), "a common table expression is read outside its WITH");
    }
}
