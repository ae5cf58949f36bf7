package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNullElse;

import dev.neki.eval.type.Oid;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.RecordField;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.RowLiteral;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A value, as the text that its type's output function gives. That form is the same on all shards, whatever OIDs they use.
 *
 * @param text null for NULL
 * @param ownFields those of a row, if it was made from them. As in Postgres, it keeps them when its type is altered
 */
record Value(SqlType type, @Nullable String text, @Nullable List<Field> ownFields) {
    /** A field of a row. */
    record Field(String name, Value value) {}

    static Value of(SqlType type, @Nullable String text) {
        return new Value(type, text, null);
    }

    static Value of(boolean truth) {
        return of(SqlType.BOOLEAN, truth ? "t" : "f");
    }

    static Value nullOf(SqlType type) {
        return of(type, null);
    }

    /** Makes a row from fields that already have the types of its columns. */
    static Value row(SqlType type, List<Field> fields) {
        List<@Nullable String> texts = new ArrayList<>();
        fields.forEach(field -> texts.add(field.value().text()));
        return new Value(type, RowLiteral.print(texts), List.copyOf(fields));
    }

    /** Makes a record of a result's row, or one of NULLs if there is no row. */
    static Value row(List<ColumnDescription> columns, @Nullable List<@Nullable String> texts, RoutineHost host) {
        List<Field> fields = new ArrayList<>();
        for (ColumnDescription column : columns) {
            fields.add(new Field(column.name(), of(column, texts == null ? null : texts.get(fields.size()), host)));
        }
        return row(SqlType.RECORD, fields);
    }

    /** Makes the value of a result's column. */
    static Value of(ColumnDescription column, @Nullable String text, RoutineHost host) {
        Catalog catalog = host.names().schema().catalog();
        return column.typeOid() == Oid.RECORD
                ? record(host.recordFields(column.typeModifier()), text, catalog)
                : of(SqlType.of(column, catalog), text);
    }

    /** Takes an anonymous record's text apart, if its fields are known. */
    static Value record(List<RecordField> shape, @Nullable String text, Catalog catalog) {
        List<@Nullable String> texts = text == null ? List.of() : RowLiteral.parse(text);
        if (shape.isEmpty() || shape.size() != texts.size()) {
            return of(SqlType.RECORD, text);
        }
        List<Field> fields = new ArrayList<>();
        for (RecordField field : shape) {
            String part = texts.get(fields.size());
            SqlType type = new SqlType(field.type(), field.modifier(), 0).collated(field.collation(), catalog);
            fields.add(new Field(
                    field.name(), type.isAnonymousRecord() ? record(field.fields(), part, catalog) : of(type, part)));
        }
        return row(SqlType.RECORD, fields);
    }

    boolean isNull() {
        return text == null;
    }

    Value withType(SqlType other) {
        return new Value(other, text, ownFields);
    }

    /** Whether it is an anonymous record that a shard has computed, so that its fields' names and types are lost. */
    boolean isOpaque() {
        return type.isAnonymousRecord() && ownFields == null && text != null;
    }

    /** Returns the fields of a row. Those of a NULL of a composite type are all NULL. */
    List<Field> fields(Catalog catalog) {
        if (isOpaque()) {
            throw opaqueRecord();
        }
        if (type.isAnonymousRecord() || ownFields != null) {
            return requireNonNullElse(ownFields, List.of());
        }
        List<@Nullable String> texts = text == null ? List.of() : RowLiteral.parse(text);
        List<Attribute> columns = type.columns(catalog);
        if (text != null && !columns.isEmpty() && texts.size() != columns.size()) {
            throw RoutineHost.outdatedValue("its row type");
        }
        List<Field> fields = new ArrayList<>();
        for (Attribute column : columns) {
            fields.add(new Field(
                    column.name(), of(SqlType.of(column, catalog), text == null ? null : texts.get(fields.size()))));
        }
        return fields;
    }

    Optional<Value> field(String name, Catalog catalog) {
        return fields(catalog).stream()
                .filter(field -> field.name().equals(name))
                .map(Field::value)
                .findFirst();
    }

    /** Returns it as a statement's parameter. */
    Bindings.Parameter parameter() {
        if (type.isAnonymousRecord() || type.oid() == Oid.RECORD_ARRAY) {
            throw opaqueRecord();
        }
        return Bindings.Parameter.text(type.oid(), text);
    }

    static PostgresException opaqueRecord() {
        return PostgresException.unsupported(
                "code that the router runs cannot use this value of the type record", "Cast it to a composite type.");
    }
}
