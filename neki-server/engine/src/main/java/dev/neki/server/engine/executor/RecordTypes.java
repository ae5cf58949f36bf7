package dev.neki.server.engine.executor;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.planner.Planner;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RecordField;
import dev.neki.server.engine.context.Names;
import java.util.ArrayList;
import java.util.List;

/** The fields of the anonymous records that interpreted code has read. As in Postgres, a record's type modifier tells which it has. */
final class RecordTypes {
    private final List<List<RecordField>> registered = new ArrayList<>();

    static boolean areIn(List<ColumnDescription> columns) {
        return columns.stream().anyMatch(column -> column.typeOid() == Oid.RECORD);
    }

    /** Returns a statement's columns, with a modifier for each record whose fields the statement shows. */
    List<ColumnDescription> register(
            List<ColumnDescription> columns, Statement statement, List<Integer> parameterTypes, Names names) {
        List<List<RecordField>> fields = Planner.of(
                        names.schema().catalog(), names.schema().topology())
                .recordFields(statement, PlanOptions.of(names.searchPath(), names.role(), parameterTypes, true));
        List<ColumnDescription> described = new ArrayList<>();
        for (ColumnDescription column : columns) {
            described.add(
                    column.typeOid() == Oid.RECORD
                            ? withModifier(column, fields.isEmpty() ? List.of() : fields.get(described.size()))
                            : column);
        }
        return described;
    }

    /** Returns the fields that a modifier stands for, or none if they are not known. */
    List<RecordField> fieldsOf(int modifier) {
        return modifier < 0 ? List.of() : registered.get(modifier);
    }

    private ColumnDescription withModifier(ColumnDescription column, List<RecordField> fields) {
        if (!registered.contains(fields)) {
            registered.add(fields);
        }
        return new ColumnDescription(
                column.name(), 0, 0, Oid.RECORD, column.typeSize(), registered.indexOf(fields), column.binary());
    }
}
