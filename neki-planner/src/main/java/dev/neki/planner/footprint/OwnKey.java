package dev.neki.planner.footprint;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Iteration;
import dev.neki.parser.plpgsql.Step;
import dev.neki.parser.plpgsql.Target;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import java.util.List;
import java.util.Optional;

/**
 * The expression by which stored code names the shard key of the shard that it runs on: {@code NEW.id} in a trigger, or
 * a parameter of a function that is routed by it.
 */
sealed interface OwnKey {
    /** Returns the table whose key it is. */
    Relation table();

    /** Whether the expression is this column of the key, or else null. */
    boolean isSpelledBy(Expression value, Attribute column);

    /** Whether such an expression is null only where the key is. */
    boolean isAlwaysThere();

    /** Whether this part of the code may shadow that name, or assign to it. */
    boolean isObscuredBy(Node node, Reach reach);

    /** The key of the row that a trigger or a policy is about, which goes by these names. */
    record Row(Relation table, List<String> names, boolean isAlwaysThere) implements OwnKey {
        @Override
        public boolean isSpelledBy(Expression value, Attribute column) {
            return (value instanceof KeywordCall call && call.kind() == KeywordCall.Kind.COALESCE)
                    ? call.arguments().stream().allMatch(argument -> isSpelledBy(argument, column))
                    : names.stream().anyMatch(row -> value.equals(ColumnRef.of(row, column.name())));
        }

        @Override
        public boolean isObscuredBy(Node node, Reach reach) {
            return switch (node) {
                case Alias alias -> names.contains(alias.name());
                case TableRef used ->
                    used.alias() == null && names.contains(used.name().name());
                case Step.Block block -> block.label() != null && names.contains(block.label());
                default -> false;
            };
        }
    }

    /**
     * A function's parameter, for a table whose key has one column.
     *
     * @param number from 1
     */
    record Argument(Relation table, String function, int number, String name, boolean isAlwaysThere) implements OwnKey {
        private static final List<Integer> INTEGERS = List.of(Oid.INT2, Oid.INT4, Oid.INT8);

        /** Takes one of a function's inputs, counted from 0, for the table's key, if it can hold that unchanged. */
        static Optional<OwnKey> of(
                Placements placements, Relation table, PgFunction function, int input, boolean isAlwaysThere) {
            List<TablePlacement.KeyColumn> key = placements.of(table).key();
            if (key.size() != 1
                    || function.variadic() != 0
                    || input >= function.argumentTypes().size()) {
                return Optional.empty();
            }
            int type = key.getFirst().column().type();
            List<Integer> types = INTEGERS.contains(type) ? INTEGERS : List.of(type);
            // PL/pgSQL numbers the output parameters too.
            if (!types.contains(function.argumentTypes().get(input))
                    || !function.parameters().stream()
                            .limit(input + 1)
                            .allMatch(parameter -> parameter.mode().isInput())) {
                return Optional.empty();
            }
            String name = function.parameters().isEmpty()
                    ? ""
                    : function.parameters().get(input).name();
            return Optional.of(new Argument(table, function.name(), input + 1, name, isAlwaysThere));
        }

        @Override
        public boolean isSpelledBy(Expression value, Attribute column) {
            return value instanceof Parameter parameter
                    ? parameter.number() == number
                    : value.equals(ColumnRef.of(name)) || value.equals(ColumnRef.of(function, name));
        }

        @Override
        public boolean isObscuredBy(Node node, Reach reach) {
            return new ColumnNames(reach, name).mayComeFrom(node)
                    || switch (node) {
                        case Alias alias -> alias.name().equals(function);
                        case TableRef used -> used.name().name().equals(function);
                        case Target target ->
                            target.name().contains(name) || target.name().contains("$" + number);
                        case Declaration.Alias alias -> true;
                        case Declaration declaration ->
                            declaration.name().equals(name)
                                    || declaration.name().equals(function);
                        case Iteration.Range range -> range.variable().equals(name);
                        case Call call -> true;
                        default -> false;
                    };
        }
    }
}
