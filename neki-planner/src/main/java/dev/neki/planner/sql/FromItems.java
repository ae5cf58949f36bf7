package dev.neki.planner.sql;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.TableRef;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.TextCasts;
import dev.neki.planner.catalog.TypeNames;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Starts a {@link Select} that reads one FROM item. */
record FromItems(Draft draft, Scope outer) {
    Select table(Rel.Scan scan) {
        if (scan.table().reader() != null && !draft.forDisplay()) {
            throw new IllegalArgumentException("SQL has no way to read a table on another role's behalf");
        }
        String alias = draft.alias(scan.alias());
        Select select = new Select(outer);
        select.from = (scan.only() ? "ONLY " : "") + named(scan.table(), alias);
        if (scan.sample() != null) {
            select.from += " " + scalars().template(scan.sample());
        }
        references(alias, scan.columns()).forEach(select::expose);
        select.scanAliases.put(scan.id(), alias);
        return select;
    }

    Select view(Rel.ViewScan view) {
        String alias = draft.alias(view.alias());
        Select select = new Select(outer);
        select.from = named(view.view(), alias);
        List<Attribute> columns = draft.catalog().relation(view.view().oid()).columns();
        for (int index = 0; index < columns.size(); index++) {
            select.expose(
                    view.outputs().get(index),
                    alias + "." + Quoting.identifier(columns.get(index).name()));
        }
        select.scanAliases.put(view.id(), alias);
        return select;
    }

    Select cte(Rel.CteScan scan) {
        Draft.CteNames names = draft.cte(scan.cte());
        String alias = draft.alias(scan.alias());
        Select select = new Select(outer);
        select.from = alias.equals(names.table()) ? alias : names.table() + " AS " + alias;
        for (int index = 0; index < scan.outputs().size(); index++) {
            select.expose(
                    scan.outputs().get(index), alias + "." + names.columns().get(index));
        }
        return select;
    }

    /** Reads the RETURNING rows of a write, which SQL allows only through a common table expression. */
    Select written(Modification write) {
        List<String> names = write.outputs().stream().map(Column::name).toList();
        Cte cte = new Cte(write.target().id(), "written", write, write.outputs(), names, false, null);
        new QueryPrinter(draft).define(List.of(cte), draft.topCtes(), outer);
        return cte(new Rel.CteScan(cte.id(), cte.name(), write.outputs()));
    }

    Select values(Rel.Values values) {
        if (values.rows().isEmpty()) {
            Select empty = new Select(outer);
            values.outputs().forEach(column -> empty.values.put(column, Scalar.Constant.of(null, column.type())));
            empty.where.add(Scalar.FALSE);
            return empty;
        }
        String rows = values.rows().stream()
                .map(row -> "(" + (row.isEmpty() ? "1" : scalars().list(row)) + ")")
                .collect(Collectors.joining(", "));
        return item(lateral() + "(VALUES " + rows + ")", "list", values.outputs());
    }

    Select functions(Rel.FunctionScan scan) {
        List<String> calls = new ArrayList<>();
        int start = 0;
        for (Rel.FunctionScan.Item item : scan.items()) {
            calls.add(call(item, scan.outputs().subList(start, start + item.width())));
            start += item.width();
        }
        boolean alone = calls.size() == 1 && scan.items().getFirst().form() != Rel.FunctionScan.Form.DECLARED_RECORD;
        String text = alone ? calls.getFirst() : rowsFrom(calls);
        return item(text + (scan.ordinality() ? " WITH ORDINALITY" : ""), scan.alias(), scan.outputs());
    }

    Select input(Rel.Input input, Set<Column> needed) {
        List<Column> columns = input.outputs().stream().filter(needed::contains).toList();
        if (columns.isEmpty()) {
            String rows = draft.placeholder(new Slot.InputRows(input.id()));
            return item("pg_catalog.generate_series(1, " + rows + "::bigint)", "input", List.of());
        }
        List<String> arrays = new ArrayList<>();
        List<String> values = new ArrayList<>();
        List<String> elements = new ArrayList<>();
        List<String> settings = new ArrayList<>();
        boolean converts = false;
        String alias = draft.alias("sent");
        String piece = draft.isStaged() ? draft.alias("piece") : null;
        for (Column column : columns) {
            boolean viaText = travelsAsText(column);
            Slot slot = new Slot.InputColumn(input.id(), input.outputs().indexOf(column), column.type(), viaText);
            SqlType carried = SqlType.of(viaText ? Oid.TEXT : column.type().oid());
            elements.add("element" + (elements.size() + 1));
            String array = draft.placeholder(slot);
            if (piece != null) {
                settings.add(unnest(array, SqlType.TEXT));
                array = "pg_catalog.current_setting(" + piece + "." + elements.getLast() + ")";
            }
            arrays.add(unnest(array, carried));
            String element = alias + "." + elements.getLast();
            values.add(restore(element, accepting(column.type()), viaText));
            converts |= !values.getLast().equals(element);
        }
        if (!converts && piece == null) {
            return item(rowsFrom(arrays), "input", columns);
        }
        String names = " (" + String.join(", ", elements) + ")";
        String from = (piece == null ? "" : rowsFrom(settings) + " AS " + piece + names + ", ") + rowsFrom(arrays)
                + " AS " + alias + names;
        return item("(SELECT " + String.join(", ", values) + " FROM " + from + ")", "input", columns);
    }

    private String unnest(String array, SqlType element) {
        return "pg_catalog.unnest(" + array + "::" + draft.typeName(element) + "[])";
    }

    private static String rowsFrom(List<String> calls) {
        return "ROWS FROM (" + String.join(", ", calls) + ")";
    }

    Select derived(Select inner, Set<Column> needed) {
        boolean isCompound = inner.stage == Select.Stage.COMPOUND;
        List<Column> columns = inner.values.keySet().stream()
                .filter(column -> isCompound || needed.contains(column) || inner.pinned.contains(column))
                .toList();
        String query = new QueryPrinter(draft).print(inner, columns, List.of());
        String alias = draft.alias("subquery");
        Select select = aliased(lateral() + "(" + query + ")", alias, columns);
        inner.scanAliases.keySet().forEach(scan -> select.scanAliases.put(scan, alias));
        return select;
    }

    /** Returns the table's name, with the alias unless that goes without saying. */
    static String named(TableRef table, String alias) {
        String name = table.schema().isEmpty()
                ? Quoting.identifier(table.name())
                : TypeNames.qualified(table.schema(), table.name());
        return alias.equals(Quoting.identifier(table.name())) ? name : name + " AS " + alias;
    }

    Map<Column, String> references(String alias, List<TableColumn> columns) {
        Map<Column, String> references = new LinkedHashMap<>();
        for (TableColumn each : columns) {
            Column column = each.column();
            // Without the cast, a select list would spread the star.
            String field =
                    each.number() == 0 ? "*::" + draft.typeName(column.type()) : Quoting.identifier(column.name());
            references.put(column, alias + "." + field);
        }
        return Collections.unmodifiableMap(references);
    }

    private boolean travelsAsText(Column column) {
        SqlType type = column.type();
        if (!type.isInferred() || type.oid() == Oid.RECORD || type.oid() == Oid.RECORD_ARRAY) {
            throw SqlWriter.unnamedType(column);
        }
        return new SqlWriter(draft.catalog()).travelsAsText(type);
    }

    /** Returns the type beneath the domains whose stored values may fail their checks, and so a cast. */
    private SqlType accepting(SqlType type) {
        PgType definition = draft.catalog().type(type.oid());
        if (definition.kind() != PgType.Kind.DOMAIN) {
            return type;
        }
        SqlType base = new SqlType(definition.base(), definition.baseTypmod(), type.collation());
        return definition.hasUnvalidatedCheck() || !accepting(base).equals(base) ? accepting(base) : type;
    }

    private String restore(String element, SqlType type, boolean viaText) {
        PgType definition = draft.catalog().type(type.oid());
        String value = viaText || type.modifier() >= 0 ? element + "::" + draft.typeName(type) : element;
        if (viaText && new TextCasts(draft.catalog()).hasOwnFromText(type.oid())) {
            value = TextCasts.parse(element, draft.typeName(type));
        }
        if (definition.kind() == PgType.Kind.DOMAIN) {
            // An outer join pads even a NOT NULL domain with nulls, and a cast would reject those.
            value = "(SELECT " + value + " WHERE " + element + " IS NOT NULL)";
        }
        boolean collates = type.collation() != 0 && (viaText || type.collation() != definition.collation());
        return collates ? value + " COLLATE " + draft.types().collation(type.collation()) : value;
    }

    private String call(Rel.FunctionScan.Item item, List<Column> columns) {
        String call = scalars().print(item.call());
        if (item.form() == Rel.FunctionScan.Form.TABLE_SYNTAX) {
            return call;
        }
        // FROM takes only what looks like a call.
        String function = item.call() instanceof Scalar.Call ? call : "COALESCE(" + call + ")";
        if (item.form() == Rel.FunctionScan.Form.CALL) {
            return function;
        }
        return columns.stream().map(this::definition).collect(Collectors.joining(", ", function + " AS (", ")"));
    }

    private String definition(Column column) {
        int collation = column.type().collation();
        return Quoting.identifier(column.name()) + " " + draft.typeName(column.type())
                + (collation == 0 ? "" : " COLLATE " + draft.types().collation(collation));
    }

    private Select item(String text, String hint, List<Column> columns) {
        return aliased(text, draft.alias(hint), columns);
    }

    private Select aliased(String text, String alias, List<Column> columns) {
        Select select = new Select(outer);
        UniqueNames unique = new UniqueNames();
        List<String> names = new ArrayList<>();
        for (Column column : columns) {
            names.add(unique.claim(column.name()));
            select.expose(column, alias + "." + names.getLast());
        }
        select.from = text + " AS " + alias + (names.isEmpty() ? "" : " (" + String.join(", ", names) + ")");
        return select;
    }

    private String lateral() {
        return outer.lateral() ? "LATERAL " : "";
    }

    private ScalarPrinter scalars() {
        return new ScalarPrinter(draft, outer);
    }
}
