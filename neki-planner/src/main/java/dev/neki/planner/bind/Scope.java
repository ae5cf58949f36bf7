package dev.neki.planner.bind;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The names that are visible at one place in a query level.
 *
 * @param parent the scope of the query that this one stands in
 */
record Scope(
        Binding binding,
        @Nullable Scope parent,
        Level level,
        List<Source> sources,
        Map<String, CommonTables.Entry> ctes) {
    static Scope root(Binding binding) {
        return new Scope(binding, null, new Level(), List.of(), Map.of());
    }

    /** Returns the scope of a query inside this one. */
    Scope child() {
        return new Scope(binding, this, new Level(), List.of(), Map.of());
    }

    /** Returns the scope around the whole text, which has the parameters of a function. */
    Scope outermost() {
        return parent == null ? this : parent.outermost();
    }

    Scope withSources(List<Source> newSources) {
        return new Scope(binding, parent, level, newSources, ctes);
    }

    Scope adding(List<Source> more) {
        List<Source> all = new ArrayList<>(sources);
        all.addAll(more);
        return withSources(all);
    }

    Scope withCtes(Map<String, CommonTables.Entry> newCtes) {
        return new Scope(binding, parent, level, sources, newCtes);
    }

    Optional<CommonTables.Entry> cte(String name) {
        return Optional.ofNullable(ctes.get(name)).or(() -> parent == null ? Optional.empty() : parent.cte(name));
    }

    /** Finds a column by its bare name, in this level or the nearest around it that has one. */
    Optional<Scalar> column(String name) {
        return localColumn(name).or(() -> parent == null ? Optional.empty() : parent.column(name));
    }

    Optional<Scalar> localColumn(String name) {
        List<Scalar> found = new ArrayList<>(1);
        for (Source source : sources) {
            if (source.unqualified()) {
                found.addAll(source.find(name));
            }
        }
        return single(found, name).map(this::use);
    }

    /** Finds a FROM item. With a schema, only a table that has no alias matches. */
    Optional<Found> source(String schema, String name) {
        List<Source> named = sources.stream()
                .filter(source -> source.name().equals(name))
                .filter(source -> schema.isEmpty()
                        || source.table() == null
                        || source.table().relation().schema().equals(schema))
                .toList();
        if (named.size() > 1) {
            throw new BindException("42P09", "table reference \"" + name + "\" is ambiguous");
        }
        if (named.isEmpty()) {
            return parent == null ? Optional.empty() : parent.source(schema, name);
        }
        return Optional.of(new Found(this, named.getFirst()));
    }

    /** Notes that the value's columns belong to this level. */
    Scalar use(Scalar value) {
        if (value instanceof Column column) {
            level.inputs().add(column);
        } else {
            level.inputs().addAll(Trees.freeColumns(value));
        }
        return value;
    }

    /** A FROM item and the scope that has it. */
    record Found(Scope scope, Source source) {
        Optional<Scalar> column(String name) {
            return single(source.find(name), name).map(scope::use);
        }

        Scalar wholeRow() {
            return scope.use(source.wholeRow().get());
        }

        List<Source.Field> fields() {
            source.fields().forEach(field -> scope.use(field.value()));
            return source.fields();
        }
    }

    private static Optional<Scalar> single(List<Scalar> found, String name) {
        if (found.size() > 1) {
            throw new BindException(BindException.AMBIGUOUS_COLUMN, "column reference \"" + name + "\" is ambiguous");
        }
        return found.stream().findFirst();
    }
}
