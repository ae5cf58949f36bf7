package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableColumn;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.clock.ClockCalls;
import dev.neki.planner.clock.NowLiteral;
import dev.neki.server.engine.context.Names;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Postgres turns the literal {@code 'now'} into a constant when it reads a definition, and each shard would take its own time. So
 * the router computes these once, as it does the {@link PartitionBounds}.
 */
final class NowLiterals {
    private NowLiterals() {}

    /** Returns the statement with a cast around each such literal that is a column's default or new value. */
    static Statement typed(Statement statement, Names names) {
        Optional<Relation> altered = statement instanceof AlterTable alter
                ? names.relation(alter.table().name())
                : Optional.empty();
        return (Statement) Trees.rewrite(statement, node -> {
            if (node instanceof TableColumn column && column.type() != null) {
                return withCasts(column, column.type(), names);
            }
            if (node instanceof TypeStatement.CreateDomain domain) {
                return withCasts(domain, domain.type(), names);
            }
            if (node instanceof ColumnChange.SetType change
                    && change.using() != null
                    && isNow(change.using())
                    && isTime(change.type(), names)) {
                return new ColumnChange.SetType(
                        change.type(), change.collation(), new Cast(change.using(), change.type()));
            }
            return node instanceof TableAction.AlterColumn alter
                    ? altered.flatMap(table -> table.column(alter.name()))
                            .map(column -> withCasts(
                                    alter,
                                    Names.typeName(names.schema().catalog().baseType(column.type())),
                                    names))
                            .orElse(alter)
                    : node;
        });
    }

    /**
     * Returns the casts of that literal to a date or a time, and the calls of the clock in the USING expression of a column's new type.
     * Those in a routine's body are left to its own clock.
     */
    static List<Expression> toCompute(Statement statement, Names names) {
        if (statement instanceof CreateFunction) {
            return List.of();
        }
        Stream<Cast> literals = Trees.findAll(statement, Cast.class).stream()
                .filter(cast -> isNow(cast.operand()) && isTime(cast.type(), names));
        Stream<Expression> calls = Trees.findAll(statement, ColumnChange.SetType.class).stream()
                .flatMap(change -> Trees.findAll(change, Expression.class).stream())
                .filter(ClockCalls::isClock);
        return Stream.concat(literals, calls).toList();
    }

    private static Node withCasts(Node definition, TypeName type, Names names) {
        return Trees.rewrite(definition, node -> {
            if (node instanceof ConstraintBody.Default given && isNow(given.value()) && isTime(type, names)) {
                return new ConstraintBody.Default(new Cast(given.value(), type));
            }
            return node instanceof ColumnChange.SetDefault given
                            && given.value() != null
                            && isNow(given.value())
                            && isTime(type, names)
                    ? new ColumnChange.SetDefault(new Cast(given.value(), type))
                    : node;
        });
    }

    private static boolean isNow(Expression value) {
        return value instanceof Literal literal
                && literal.kind() == Literal.Kind.STRING
                && NowLiteral.matches(literal.value());
    }

    private static boolean isTime(TypeName type, Names names) {
        String schema = type.name().schema();
        Catalog catalog = names.schema().catalog();
        return type.arrayBounds().isEmpty()
                && catalog.type(
                                schema == null ? names.path() : List.of(schema),
                                type.name().name())
                        .filter(found -> NowLiteral.isReadBy(
                                catalog.baseType(found.oid()).oid()))
                        .isPresent();
    }
}
