package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.INVALID_OBJECT_DEFINITION;
import static dev.neki.planner.check.Rejections.INVALID_TABLE_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DATATYPE_MISMATCH;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.PartitionBound;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.check.Rejections;
import dev.neki.planner.check.StoredExpressionRules;
import dev.neki.planner.plan.BindException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Checks a partition key, the unique keys that must include it, and the bound of a new partition. */
record PartitionChecks(DatabaseDraft database) {
    static PartitionKey requirePartitioned(RelationDraft table) {
        return Optional.ofNullable(table.partitionKey)
                .orElseThrow(() ->
                        new BindException(INVALID_OBJECT_DEFINITION, "\"" + table.name + "\" is not partitioned"));
    }

    void checkNew(RelationDraft table) {
        PartitionKey key = table.partitionKey;
        if (key == null) {
            return;
        }
        rejectIf(
                key.strategy() == CreateTable.Strategy.LIST && key.keys().size() > 1,
                INVALID_OBJECT_DEFINITION,
                "cannot use \"list\" partition strategy with more than one column");
        for (IndexDraft.Key part : key.keys()) {
            rejectIf(
                    part.type().oid() == Oid.RECORD,
                    INVALID_TABLE_DEFINITION,
                    "a partition key cannot have pseudo-type record");
            rejectIf(
                    part.column() != null && part.column().generated != Attribute.Generated.NONE,
                    INVALID_OBJECT_DEFINITION,
                    "cannot use generated column in partition key");
            rejectIf(
                    part.expression() != null
                            && Trees.findAll(
                                            Parser.parseExpression(
                                                    part.expression().sql()),
                                            ColumnRef.class)
                                    .isEmpty(),
                    INVALID_OBJECT_DEFINITION,
                    "cannot use constant expression as partition key");
        }
    }

    void checkParts(RelationDraft table) {
        List<IndexDraft> unique = table.all(IndexDraft.class)
                .filter(index -> index.unique || index.exclusion)
                .toList();
        rejectIf(
                table.isForeign() && !unique.isEmpty(),
                WRONG_OBJECT_TYPE,
                "foreign table \"%s\" cannot be a partition of a table with a unique index",
                table.name);
        if (table.partitionKey != null) {
            List<@Nullable ColumnDraft> columns = table.partitionKey.keys().stream()
                    .map(IndexDraft.Key::column)
                    .toList();
            unique.forEach(index -> rejectIf(
                    !new HashSet<>(index.columns()).containsAll(columns),
                    NOT_SUPPORTED,
                    "unique constraint on partitioned table \"%s\" must include all partitioning columns",
                    table.name));
            rejectIf(
                    table.all(CheckDraft.class).anyMatch(check -> !check.inheritable),
                    INVALID_TABLE_DEFINITION,
                    "cannot add NO INHERIT constraint to partitioned table \"%s\"",
                    table.name);
        }
    }

    /** Runs {@code alsoCheck} where Postgres checks the partition's table: after the bound's form, and before its overlaps. */
    void checkBound(RelationDraft table, String name, PartitionBound bound, Runnable alsoCheck) {
        PartitionKey key = requirePartitioned(table);
        checkForm(key, bound);
        alsoCheck.run();
        PartitionBounds bounds = new PartitionBounds(database.catalog(), key);
        rejectIf(
                bound instanceof PartitionBound.Range range && bounds.isEmpty(range),
                INVALID_OBJECT_DEFINITION,
                "empty range bound specified for partition \"%s\"",
                name);
        for (RelationDraft other : table.children) {
            rejectIf(
                    bound instanceof PartitionBound.Hash own
                            && other.bound instanceof PartitionBound.Hash its
                            && Math.max(own.modulus(), its.modulus()) % Math.min(own.modulus(), its.modulus()) != 0,
                    INVALID_OBJECT_DEFINITION,
                    "every hash partition modulus must be a factor of the next larger modulus");
            rejectIf(
                    other.bound != null && bounds.overlap(bound, other.bound),
                    INVALID_OBJECT_DEFINITION,
                    "partition \"%s\" would overlap partition \"%s\"",
                    name,
                    other.name);
        }
    }

    private void checkForm(PartitionKey key, PartitionBound bound) {
        boolean fits = switch (key.strategy()) {
            case HASH -> bound instanceof PartitionBound.Hash hash && hash.remainder() < hash.modulus();
            case LIST -> bound instanceof PartitionBound.In || bound instanceof PartitionBound.Default;
            case RANGE ->
                bound instanceof PartitionBound.Default
                        || (bound instanceof PartitionBound.Range range
                                && range.from().size() == key.keys().size()
                                && range.to().size() == key.keys().size());
        };
        rejectIf(
                !fits,
                INVALID_TABLE_DEFINITION,
                "invalid bound specification for a %s partition",
                Rejections.words(key.strategy()));
        if (bound instanceof PartitionBound.In list) {
            list.values().forEach(value -> checkValue(value, key.type(0)));
        } else if (bound instanceof PartitionBound.Range range) {
            checkEnd(key, range.from());
            checkEnd(key, range.to());
        }
    }

    private void checkEnd(PartitionKey key, List<Expression> values) {
        for (int index = 0; index < values.size(); index++) {
            Expression value = values.get(index);
            int before = index == 0 ? 0 : PartitionBounds.infinity(values.get(index - 1));
            rejectIf(
                    before != 0 && before != PartitionBounds.infinity(value),
                    DATATYPE_MISMATCH,
                    "every bound following MINVALUE or MAXVALUE must be the same");
            rejectIf(value.equals(Literal.NULL), INVALID_OBJECT_DEFINITION, "cannot specify NULL in range bound");
            if (PartitionBounds.infinity(value) == 0) {
                checkValue(value, key.type(index));
            }
        }
    }

    private void checkValue(Expression value, SqlType type) {
        rejectIf(
                !Trees.findAll(value, ColumnRef.class).isEmpty(),
                NOT_SUPPORTED,
                "cannot use column reference in partition bound expression");
        new StoredExpressionRules(database.binder(), null).checkConstant(value, type, "a partition bound");
    }
}
