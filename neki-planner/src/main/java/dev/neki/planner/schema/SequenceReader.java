package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.RelationStatement;
import dev.neki.parser.ast.SequenceOption;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Makes sequences, those of serial and identity columns too. */
record SequenceReader(DatabaseDraft database) {
    void create(RelationStatement.CreateSequence statement) {
        QualifiedName name = statement.sequence().name();
        NamespaceDraft schema = database.schemaFor(name, statement.persistence());
        if (!statement.ifNotExists() || !schema.relations.containsKey(name.name())) {
            setOwner(create(schema, name.name(), Oid.INT8, statement.options()), statement.options());
        }
    }

    void alter(RelationStatement.AlterSequence statement) {
        QualifiedName name = statement.sequence().name();
        if (!statement.ifExists() || database.findRelation(name).isPresent()) {
            RelationDraft sequence = database.relation(name);
            alter(sequence, statement.options());
            setOwner(sequence, statement.options());
        }
    }

    void alterIdentity(ColumnDraft column, List<SequenceOption> options) {
        if (column.sequence != null) {
            alter(column.sequence, options);
        }
    }

    private void alter(RelationDraft sequence, List<SequenceOption> options) {
        if (sequence.sequence == null) {
            throw new BindException(WRONG_OBJECT_TYPE, "\"" + sequence.name + "\" is not a sequence");
        }
        sequence.sequence = new SequenceParameters(database, options).alter(sequence.sequence);
    }

    void makeSerial(ColumnDraft column) {
        RelationDraft sequence = createFor(column, List.of());
        column.own(sequence);
        column.requireValue(null);
        column.setValue(
                new StoredSql(
                        Set.of(sequence),
                        SqlType.BIGINT,
                        () -> "nextval(" + Quoting.string(sequence.sqlName()) + "::regclass)"),
                Attribute.Generated.NONE);
    }

    void makeIdentity(ColumnDraft column, Attribute.Identity identity, List<SequenceOption> options) {
        QualifiedName name = option(options, SequenceOption.Kind.SEQUENCE_NAME).orElse(null);
        column.own(
                name == null
                        ? createFor(column, options)
                        : create(column.table.schema, name.name(), column.type().oid(), options));
        column.requireValue(null);
        column.identity = identity;
    }

    private RelationDraft createFor(ColumnDraft column, List<SequenceOption> options) {
        NamespaceDraft schema = column.table.schema;
        return create(
                schema,
                DefaultNames.choose(column.table.name, List.of(column.name), "seq", schema.relations::containsKey),
                column.type().oid(),
                options);
    }

    private RelationDraft create(NamespaceDraft schema, String name, int type, List<SequenceOption> options) {
        RelationDraft sequence = new RelationDraft(database, schema, name, Relation.Kind.SEQUENCE);
        sequence.sequence = new SequenceParameters(database, options).create(type);
        sequence.addColumn("last_value", SqlType.BIGINT).requireValue(null);
        sequence.addColumn("log_cnt", SqlType.BIGINT).requireValue(null);
        sequence.addColumn("is_called", SqlType.BOOLEAN).requireValue(null);
        return sequence;
    }

    private void setOwner(RelationDraft sequence, List<SequenceOption> options) {
        option(options, SequenceOption.Kind.OWNED_BY).map(QualifiedName::parts).ifPresent(parts -> {
            if (sequence.owner != null) {
                sequence.leave(sequence.owner);
                sequence.owner.sequence = null;
                sequence.owner = null;
            }
            rejectIf(parts.size() == 1 && !parts.getFirst().equals("none"), SYNTAX_ERROR, "invalid OWNED BY option");
            if (parts.size() > 1) {
                database.relation(new QualifiedName(parts.subList(0, parts.size() - 1)))
                        .column(parts.getLast())
                        .own(sequence);
            }
        });
    }

    private Optional<QualifiedName> option(List<SequenceOption> options, SequenceOption.Kind kind) {
        return new SequenceParameters(database, options).find(kind).map(SequenceOption::name);
    }
}
