package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Bool.FALSE;
import static dev.neki.planner.schema.Value.Null.NULL;
import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Target;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The variables of one run of PL/pgSQL code, block within block. */
final class CodeVariables {
    private static final String FOUND = "found";

    private final Deque<Map<String, Variable>> blocks = new ArrayDeque<>();

    /** Has the conversion to the variable's type. */
    private record Variable(UnaryOperator<Value> convert, Value value) {}

    CodeVariables() {
        enter();
        declare(FOUND, UnaryOperator.identity(), FALSE);
    }

    /** Runs the steps of a block, whose variables end with it. */
    void within(Runnable block) {
        enter();
        try {
            block.run();
        } finally {
            blocks.pop();
        }
    }

    void declare(String name, UnaryOperator<Value> convert, Value value) {
        blocks.element().put(name, new Variable(convert, convert.apply(value)));
    }

    boolean has(String name) {
        return blockOf(name).isPresent();
    }

    Value get(List<String> names) {
        Value value = blockOf(names.getFirst())
                .map(block -> block.get(names.getFirst()))
                .map(Variable::value)
                .orElse(UNKNOWN);
        if (names.size() == 1) {
            return value;
        }
        return names.size() == 2 && value instanceof Value.Fields fields
                ? fields.byName().getOrDefault(names.getLast(), UNKNOWN)
                : UNKNOWN;
    }

    /** A change of a part leaves the whole unknown. The first name may also be a block's label, before that of the variable. */
    void set(Target target, Value value) {
        boolean whole = target.name().size() == 1 && target.selectors().isEmpty();
        target.name().forEach(name -> set(name, whole ? value : UNKNOWN));
    }

    void setFound(Value found) {
        set(FOUND, found);
    }

    /** Gives a row to one record variable, or a column to each variable. */
    void set(List<Target> targets, List<String> names, List<Value> row) {
        if (targets.size() == 1 && !row.isEmpty()) {
            Map<String, Value> fields = new HashMap<>();
            for (int index = 0; index < row.size(); index++) {
                fields.putIfAbsent(names.get(index), row.get(index));
            }
            set(targets.getFirst(), isRecord(targets.getFirst()) ? new Value.Fields(fields) : row.getFirst());
            return;
        }
        for (int index = 0; index < targets.size(); index++) {
            set(targets.get(index), index < row.size() ? row.get(index) : NULL);
        }
    }

    /** Makes all that some code assigns to unknown. */
    void forget(List<? extends Node> code) {
        code.forEach(node -> Trees.findAll(node, Target.class).forEach(target -> set(target, UNKNOWN)));
        setFound(UNKNOWN);
    }

    /** Only a record's conversion keeps fields. */
    private boolean isRecord(Target target) {
        String name = target.name().getFirst();
        return blockOf(name)
                .map(block -> block.get(name))
                .filter(variable -> variable.convert().apply(new Value.Fields(Map.of())) instanceof Value.Fields)
                .isPresent();
    }

    private void set(String name, Value value) {
        blockOf(name)
                .ifPresent(block -> block.computeIfPresent(
                        name,
                        (same, old) -> new Variable(old.convert(), old.convert().apply(value))));
    }

    private void enter() {
        blocks.push(new HashMap<>());
    }

    private Optional<Map<String, Variable>> blockOf(String name) {
        return blocks.stream().filter(block -> block.containsKey(name)).findFirst();
    }
}
