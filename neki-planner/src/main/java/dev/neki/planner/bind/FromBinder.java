package dev.neki.planner.bind;

import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.JsonTable;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.XmlTable;
import dev.neki.planner.bind.Source.Field;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Binds FROM items. The scope's sources are the items to the left, which only a lateral item sees. */
record FromBinder(Scope scope) {
    /** Binds a list of items, which follow those of a clause that is bound already. */
    FromClause list(FromClause first, List<FromItem> items) {
        if (items.size() > Binding.MAX_DEPTH) {
            throw new BindException(BindException.TOO_COMPLEX, "FROM has more than " + Binding.MAX_DEPTH + " items");
        }
        FromClause all = first;
        for (FromItem item : items) {
            FromClause next = new FromBinder(scope.adding(all.sources())).item(item);
            Supplier<Rel> left = all.rows();
            Supplier<Rel> rows = () -> FromClause.join(left.get(), next.rows().get());
            all = new FromClause(rows, together(all.sources(), next.sources()), () -> {});
        }
        return all;
    }

    FromClause item(FromItem item) {
        return binding().deeper(() -> switch (item) {
            case TableRef table -> named(table);
            case DerivedTable derived -> derived(derived);
            case Join join -> new JoinBinder(scope).bind(join);
            case FunctionTable functions -> new TableFunctionBinder(scope).functions(functions);
            case XmlTable table -> new TableFunctionBinder(scope).xml(table);
            case JsonTable table -> new TableFunctionBinder(scope).json(table);
        });
    }

    /** Returns both lists as one, unless they have a name in common. */
    static List<Source> together(List<Source> left, List<Source> right) {
        for (Source added : right) {
            if (!added.name().isEmpty() && left.stream().anyMatch(other -> clash(other, added))) {
                throw new BindException(
                        BindException.DUPLICATE_ALIAS, "table name \"" + added.name() + "\" specified more than once");
            }
        }
        List<Source> all = new ArrayList<>(left);
        all.addAll(right);
        return all;
    }

    static String name(@Nullable Alias alias, String otherwise) {
        return alias == null ? otherwise : alias.name();
    }

    static List<String> columnAliases(@Nullable Alias alias) {
        return alias == null ? List.of() : alias.columns();
    }

    private static void forbidSample(TableRef table) {
        if (table.sample() != null) {
            throw new BindException(
                    BindException.NOT_SUPPORTED,
                    "TABLESAMPLE clause can only be applied to tables and materialized views");
        }
    }

    private static boolean clash(Source first, Source second) {
        // Tables of one name in two schemas may stand side by side.
        return first.name().equals(second.name())
                && (first.table() == null
                        || second.table() == null
                        || first.table()
                                .relation()
                                .schema()
                                .equals(second.table().relation().schema()));
    }

    private FromClause named(TableRef table) {
        String name = name(table.alias(), table.name().name());
        List<String> aliases = columnAliases(table.alias());
        Optional<CommonTables.Entry> cte =
                table.name().parts().size() == 1 ? scope.cte(table.name().name()) : Optional.empty();
        if (cte.isPresent()) {
            forbidSample(table);
            return cte.get().scan(name, aliases);
        }
        Relation relation = binding().relation(table.name());
        if (relation.kind() == Relation.Kind.COMPOSITE_TYPE) {
            throw new BindException(BindException.WRONG_OBJECT_TYPE, "\"" + relation.name() + "\" is a composite type");
        }
        binding().noteRead(relation);
        if (Views.isDefinedByUser(relation)) {
            forbidSample(table);
            return query(new Views(binding()).read(relation, name), name, aliases, SqlType.of(relation.rowType()));
        }
        ScannedTable scanned = new ScannedTable(binding().ids(), relation, name);
        Template sample = table.sample() == null
                ? null
                : new DocumentBinder(new ExpressionBinder(scope)).template(table.sample());
        return new FromClause(
                () -> {
                    Rel rows = guarded(scanned.scan(table.only(), sample), relation);
                    return sample != null && RowSamples.isLimited(sample)
                            ? RowSamples.limited(rows, sample, binding())
                            : rows;
                },
                List.of(scanned.source(aliases)),
                () -> {});
    }

    /**
     * A role with rights on only some columns must be refused for naming another, even one that the plan then drops. So
     * the scan gets a filter that is always true and names them all.
     */
    private Rel guarded(Rel.Scan scan, Relation table) {
        if (table.kind() == Relation.Kind.CONNECTOR_TABLE) {
            return ForeignScans.of(scan, scope.level().inputs());
        }
        String owner = binding().owner();
        if (owner != null && new Policies(binding()).differFor(owner, table)) {
            return new Policies(binding()).read(scan, owner);
        }
        if (table.isSystem() || binding().catalog().hasPrivilege(binding().role(), table, "SELECT")) {
            return scan;
        }
        // The parentheses keep the ORs together when other conditions join the filter.
        Template.Builder text = Template.builder().text("(true");
        scan.outputs().stream()
                .filter(scope.level().inputs()::contains)
                .forEach(column -> text.text(" OR ").operand(column).text(" IS NULL"));
        return new Rel.Filter(scan, new Scalar.Opaque(text.text(")").build(), SqlType.BOOLEAN, Volatility.IMMUTABLE));
    }

    private FromClause derived(DerivedTable table) {
        BoundQuery query = new QueryBinder(table.lateral() ? scope : scope.withSources(List.of())).query(table.query());
        return query(query, name(table.alias(), ""), columnAliases(table.alias()), SqlType.RECORD);
    }

    private FromClause query(BoundQuery query, String name, List<String> aliases, SqlType rowType) {
        List<Field> fields = Field.list(name, query.columns(), query.names(), aliases);
        return new ComputedSource(binding().ids(), fields, rowType)
                .clause(query::rel, name, List.of(), query.lockable());
    }

    private Binding binding() {
        return scope.binding();
    }
}
