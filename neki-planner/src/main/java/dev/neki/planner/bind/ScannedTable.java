package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.TableRef;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One use of a table. Its system columns and whole row join its columns when something names them. */
final class ScannedTable {
    private static final List<String> SYSTEM_NAMES = List.of("ctid", "xmin", "cmin", "xmax", "cmax", "tableoid");
    private static final List<Integer> SYSTEM_TYPES = List.of(Oid.TID, Oid.XID, Oid.CID, Oid.XID, Oid.CID, Oid.OID);

    private final Ids ids;
    private final int id;
    private final Relation relation;
    private final String alias;
    private final List<TableColumn> columns = new ArrayList<>();

    ScannedTable(Ids ids, Relation relation, String alias) {
        this.ids = ids;
        this.id = ids.next();
        this.relation = relation;
        this.alias = alias;
        for (Attribute attribute : relation.columns()) {
            columns.add(new TableColumn(ids.column(attribute.name(), Binder.typeOf(attribute)), attribute.number()));
        }
    }

    static TableRef reference(Relation relation) {
        return new TableRef(relation.oid(), relation.schema(), relation.name());
    }

    Relation relation() {
        return relation;
    }

    List<TableColumn> columns() {
        return List.copyOf(columns);
    }

    Rel.Scan scan(boolean only, @Nullable Template sample) {
        return new Rel.Scan(id, reference(relation), alias, columns(), only, sample);
    }

    Source source(List<String> aliases) {
        List<Column> own = columns.stream()
                .filter(each -> each.number() > 0)
                .map(TableColumn::column)
                .toList();
        List<Source.Field> fields =
                Source.Field.list(alias, own, own.stream().map(Column::name).toList(), aliases);
        return new Source(alias, fields, List.of(), this::wholeRow, this, List.of(id), true);
    }

    /** Returns those of its columns that are in a set. */
    List<TableColumn> among(Set<Column> used) {
        return columns.stream().filter(each -> used.contains(each.column())).toList();
    }

    /** Returns a column by its attnum, which may be that of a system column, or 0 for the whole row. */
    Column column(int number) {
        return number == 0
                ? wholeRow()
                : number < 0
                        ? column(number, SYSTEM_NAMES.get(-number - 1), SYSTEM_TYPES.get(-number - 1))
                        : columns.stream()
                                .filter(each -> each.number() == number)
                                .findFirst()
                                .orElseThrow()
                                .column();
    }

    Column wholeRow() {
        return column(0, alias, relation.rowType());
    }

    @Nullable
    Column systemColumn(String name) {
        int index = SYSTEM_NAMES.indexOf(name);
        return index < 0 || relation.kind() == Relation.Kind.VIEW
                ? null
                : column(-index - 1, name, SYSTEM_TYPES.get(index));
    }

    /** Tells whether {@code column} is this table's, and its primary key is among {@code keys}. */
    boolean determines(List<?> keys, Column column) {
        List<String> grouped = columns.stream()
                .filter(each -> each.number() > 0 && keys.contains(each.column()))
                .map(each -> each.column().name())
                .toList();
        return columns.stream().anyMatch(each -> each.column().equals(column))
                && relation.primaryKey()
                        .filter(key -> !key.deferrable() && grouped.containsAll(key.columns()))
                        .isPresent();
    }

    private Column column(int number, String name, int type) {
        for (TableColumn each : columns) {
            if (each.number() == number) {
                return each.column();
            }
        }
        columns.add(new TableColumn(ids.column(name, SqlType.of(type)), number));
        return columns.getLast().column();
    }
}
