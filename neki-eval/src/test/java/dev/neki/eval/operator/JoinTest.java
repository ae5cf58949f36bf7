package dev.neki.eval.operator;

import static dev.neki.eval.operator.Tables.CONTEXT;
import static dev.neki.eval.operator.Tables.field;
import static dev.neki.eval.operator.Tables.source;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.eval.expression.Expr;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.ArrayValue;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares every algorithm, join type and build side with the definition of a join, with and without spill. */
class JoinTest {
    private static final int WIDTH = 3;
    private static final Expr CONDITION = Tables.operator("<", field(2), field(WIDTH + 2));

    @TempDir
    Path directory;

    private final Random random = new Random(1);

    @Test
    void hashJoinMatchesTheDefinition() {
        int spilled = 0;
        for (int round = 0; round < 1500; round++) {
            JoinSpec spec =
                    spec(List.of(JoinType.values()).get(round % JoinType.values().length), random.nextInt(3), true);
            List<List<Long>> left = rows();
            List<List<Long>> right = rows();
            try (Budget budget = new Budget(random.nextBoolean() ? Budget.TINY : Budget.AMPLE, directory)) {
                check(
                        spec,
                        left,
                        right,
                        new HashJoin(
                                spec,
                                source(left, WIDTH),
                                source(right, WIDTH),
                                random.nextBoolean(),
                                CONTEXT,
                                budget.account()));
                spilled += budget.spilled() ? 1 : 0;
            }
        }
        assertThat(spilled).isGreaterThan(100);
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void mergeJoinMatchesTheDefinition() {
        Comparator<List<Long>> order = Tables.by(0).thenComparing(Tables.by(1));
        for (int round = 0; round < 500; round++) {
            JoinSpec spec = spec(
                    List.of(JoinType.values()).get(round % JoinType.values().length), 1 + random.nextInt(2), false);
            List<List<Long>> left = rows().stream().sorted(order).toList();
            List<List<Long>> right = rows().stream().sorted(order).toList();
            try (Budget budget = new Budget(Budget.TINY, directory)) {
                check(
                        spec,
                        left,
                        right,
                        new MergeJoin(spec, source(left, WIDTH), source(right, WIDTH), CONTEXT, budget.account()));
            }
        }
    }

    @Test
    void batchedJoinAsksForEachKeyOncePerBatch() {
        for (JoinType type : EnumSet.complementOf(EnumSet.of(JoinType.RIGHT, JoinType.FULL))) {
            JoinSpec spec = spec(type, 1, false);
            List<List<Long>> left = Tables.random(random, 1500, 400, 3, 5);
            List<List<Long>> right = Tables.random(random, 200, 500, 3, 5);
            List<ArrayValue> asked = new ArrayList<>();
            try (Budget budget = new Budget(random.nextBoolean() ? Budget.TINY : Budget.AMPLE, directory)) {
                check(
                        spec,
                        left,
                        right,
                        new BatchedJoin(
                                spec,
                                source(left, WIDTH),
                                source(right, WIDTH).columns(),
                                keys -> {
                                    asked.add(keys);
                                    return source(
                                            right.stream()
                                                    .filter(row ->
                                                            keys.elements().contains(row.getFirst()))
                                                    .toList(),
                                            WIDTH);
                                },
                                CONTEXT,
                                budget.account()));
            }
            assertThat(asked)
                    .hasSizeBetween(1, 2)
                    .allSatisfy(keys ->
                            assertThat(keys.elements()).doesNotContainNull().doesNotHaveDuplicates());
        }
    }

    @Test
    void oneHugeKeyIsJoinedInLittleMemory() {
        JoinSpec spec =
                new JoinSpec(JoinType.FULL, List.of(new JoinKey(field(0), field(0))), CONDITION, List.of(1, 4, 2));
        List<List<Long>> few = List.of(List.of(7L, 1L, 19_990L), List.of(7L, 2L, 30_000L), List.of(8L, 3L, 0L));
        List<List<Long>> many = LongStream.range(0, 20_000)
                .mapToObj(number -> List.of(7L, number, number))
                .toList();
        try (Budget budget = new Budget(32 * 1024, directory)) {
            check(
                    spec,
                    few,
                    many,
                    new HashJoin(spec, source(few, WIDTH), source(many, WIDTH), false, CONTEXT, budget.account()));
            assertThat(budget.spilled()).isTrue();
        }
        try (Budget budget = new Budget(32 * 1024, directory)) {
            check(
                    spec,
                    few,
                    many,
                    new MergeJoin(spec, source(few, WIDTH), source(many, WIDTH), CONTEXT, budget.account()));
            assertThat(budget.spilled()).isTrue();
        }
    }

    @Test
    void aProductLargerThanABatchComesInPieces() {
        JoinSpec spec = new JoinSpec(JoinType.INNER, List.of(), null, List.of(0, 3));
        List<List<Long>> left = Tables.random(random, 3, 9, 9, 9);
        List<List<Long>> right = Tables.random(random, 10_000, 99, 9, 9);
        try (Budget budget = new Budget(Budget.AMPLE, directory)) {
            check(
                    spec,
                    left,
                    right,
                    new HashJoin(spec, source(left, WIDTH), source(right, WIDTH), false, CONTEXT, budget.account()));
        }
    }

    private List<List<Long>> rows() {
        return Tables.random(
                random,
                List.of(0, 1, 4, 60, 90).get(random.nextInt(5)),
                List.of(2, 20, 900).get(random.nextInt(3)),
                3,
                5);
    }

    private JoinSpec spec(JoinType type, int keyCount, boolean anyNulls) {
        List<JoinKey> keys = new ArrayList<>();
        for (int index = 0; index < keyCount; index++) {
            boolean mayBeUnknown = index == 0 && type == JoinType.ANTI;
            keys.add(new JoinKey(
                    field(index),
                    field(index),
                    List.of(JoinKey.Nulls.values()).get(anyNulls ? random.nextInt(mayBeUnknown ? 3 : 2) : 0)));
        }
        int width = type.pairsRows() ? 2 * WIDTH : WIDTH;
        IntStream output = random.nextBoolean() ? IntStream.range(0, width) : random.ints(random.nextInt(5), 0, width);
        return new JoinSpec(
                type,
                keys,
                random.nextBoolean() ? CONDITION : null,
                output.boxed().toList());
    }

    private static void check(JoinSpec spec, List<List<Long>> left, List<List<Long>> right, RowSource join) {

        List<List<Long>> expected = definition(spec, left, right).stream()
                .map(row -> spec.output().stream().map(row::get).toList())
                .toList();
        assertThat(Tables.counted(Tables.drain(join))).as("%s", spec).isEqualTo(Tables.counted(expected));
    }

    private static List<List<Long>> definition(JoinSpec spec, List<List<Long>> left, List<List<Long>> right) {
        JoinType type = spec.type();
        List<Long> nulls = Collections.nCopies(WIDTH, null);
        List<List<Long>> rows = new ArrayList<>();
        for (List<Long> row : left) {
            List<List<Long>> partners = right.stream()
                    .filter(other -> Boolean.TRUE.equals(matches(spec, row, other)))
                    .toList();
            boolean unknown = right.stream().anyMatch(other -> matches(spec, row, other) == null);
            if (type.pairsRows()) {
                boolean padded = partners.isEmpty() && type != JoinType.INNER && type != JoinType.RIGHT;
                (padded ? List.of(nulls) : partners).forEach(other -> rows.add(concat(row, other)));

            } else if (type == JoinType.SEMI ? !partners.isEmpty() : partners.isEmpty() && !unknown) {
                rows.add(row);
            }
        }
        if (type == JoinType.RIGHT || type == JoinType.FULL) {
            right.stream()
                    .filter(other -> left.stream().noneMatch(row -> matches(spec, row, other)))
                    .forEach(other -> rows.add(concat(nulls, other)));
        }
        return rows;
    }

    private static Boolean matches(JoinSpec spec, List<Long> left, List<Long> right) {
        if (spec.condition() != null && (left.get(2) == null || right.get(2) == null || left.get(2) >= right.get(2))) {
            return false;
        }
        boolean unknown = false;
        for (JoinKey key : spec.keys()) {
            int index = ((Expr.Field) key.left()).index();
            boolean hasNull = left.get(index) == null || right.get(index) == null;
            if (hasNull && key.nulls() == JoinKey.Nulls.UNKNOWN) {
                unknown = true;
            } else if (!Objects.equals(left.get(index), right.get(index))
                    || (hasNull && key.nulls() == JoinKey.Nulls.NEVER_MATCH)) {
                return false;
            }
        }
        return unknown ? null : true;
    }

    private static List<Long> concat(List<Long> left, List<Long> right) {
        return Stream.concat(left.stream(), right.stream()).toList();
    }
}
