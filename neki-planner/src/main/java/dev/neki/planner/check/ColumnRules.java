package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.DUPLICATE_COLUMN;
import static dev.neki.planner.check.Rejections.INVALID_OBJECT_DEFINITION;
import static dev.neki.planner.check.Rejections.INVALID_PARAMETER_VALUE;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DUPLICATE_OBJECT;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;

import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableColumn;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Checks the definitions of columns and constraints in CREATE TABLE and ALTER TABLE, as far as their text alone decides. */
final class ColumnRules {
    static final Set<String> SYSTEM_COLUMNS = Set.of("tableoid", "ctid", "xmin", "xmax", "cmin", "cmax");
    private static final Pattern SERIAL = Pattern.compile("(?:small|big)?serial|serial[248]");

    private ColumnRules() {}

    static void check(Statement statement) {
        Trees.walk(statement, node -> {
            switch (node) {
                case CreateTable table -> check(table);
                case TableColumn column -> check(column);
                case ConstraintBody.Key key -> Rejections.rejectRepeats(key.columns(), DUPLICATE_COLUMN, "key column");
                case ConstraintBody.Default given -> checkDefault(given.value());
                case ColumnChange.SetDefault set when set.value() != null -> checkDefault(set.value());
                case ColumnChange.SetCompression set -> checkCompression(set.compression());
                default -> {}
            }
            return true;
        });
    }

    private static void check(CreateTable table) {
        Rejections.rejectRepeats(
                Trees.findAll(table, TableColumn.class).stream()
                        .map(TableColumn::name)
                        .toList(),
                DUPLICATE_COLUMN,
                "column");
        Rejections.rejectRepeats(
                Trees.findAll(table, Constraint.class).stream()
                        .filter(constraint -> constraint.body() instanceof ConstraintBody.Check
                                || constraint.body() instanceof ConstraintBody.ForeignKey)
                        .flatMap(constraint -> Stream.ofNullable(constraint.name()))
                        .toList(),
                DUPLICATE_OBJECT,
                "constraint");
        rejectIf(
                table.partitionBy() != null && !table.inherits().isEmpty(),
                INVALID_OBJECT_DEFINITION,
                "cannot create partitioned table as inheritance child");
    }

    private static void check(TableColumn column) {
        TypeName type = column.type();
        boolean serial = type != null && SERIAL.matcher(type.name().toString()).matches();
        rejectIf(
                type != null && serial && !type.arrayBounds().isEmpty(),
                NOT_SUPPORTED,
                "array of serial is not implemented");
        rejectIf(
                SYSTEM_COLUMNS.contains(column.name()),
                DUPLICATE_COLUMN,
                "column name \"%s\" conflicts with a system column name",
                column.name());
        long identities = count(column, ConstraintBody.Identity.class);
        long sources = (serial ? 1 : 0)
                + identities
                + count(column, ConstraintBody.Default.class)
                + count(column, ConstraintBody.Generated.class);
        rejectIf(
                sources > 1,
                SYNTAX_ERROR,
                "more than one default, identity or generation expression specified for column \"%s\"",
                column.name());
        boolean required = serial || identities > 0 || count(column, ConstraintBody.NotNull.class) > 0;
        rejectIf(
                required && count(column, ConstraintBody.Null.class) > 0,
                SYNTAX_ERROR,
                "conflicting NULL/NOT NULL declarations for column \"%s\"",
                column.name());
        if (column.compression() != null) {
            checkCompression(column.compression());
        }
    }

    private static void checkDefault(Expression value) {
        rejectIf(
                !Trees.findAll(value, ColumnRef.class).isEmpty(),
                NOT_SUPPORTED,
                "cannot use column reference in DEFAULT expression");
    }

    private static void checkCompression(String method) {
        rejectIf(
                !Set.of("pglz", "lz4", "default").contains(method),
                INVALID_PARAMETER_VALUE,
                "invalid compression method \"%s\"",
                method);
    }

    private static long count(TableColumn column, Class<? extends ConstraintBody> kind) {
        return column.constraints().stream()
                .map(Constraint::body)
                .filter(kind::isInstance)
                .count();
    }
}
