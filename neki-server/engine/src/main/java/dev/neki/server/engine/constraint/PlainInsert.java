package dev.neki.server.engine.constraint;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.ColumnTarget;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.ResultClauses;
import dev.neki.parser.ast.Returning;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Values;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Effects;
import dev.neki.server.engine.context.Names;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An INSERT of given values that does nothing but store them. It fires no trigger, and no code that it runs uses a table. So it
 * can be tried as one of the {@link OneShotTransactions}, and run a second time if that fails.
 *
 * @param rows as they are written, without the columns that are left out
 */
public record PlainInsert(Insert statement, Relation table, List<List<Expression>> rows) {
    private static final Set<Footprint.Trait> HARMLESS = EnumSet.of(Footprint.Trait.CLOCK, Footprint.Trait.VOLATILE);

    /** The router takes such a default's values itself, before any attempt. */
    private static final Pattern NEXTVAL = Pattern.compile("nextval\\('[^']*'::regclass\\)");

    /** Takes a statement with the effects of its plan. */
    public static Optional<PlainInsert> of(Statement statement, Effects effects, Names names) {
        if (!(statement instanceof Insert insert)
                || insert.with() != null
                || insert.onConflict() != null
                || !(insert.source() instanceof Values values)
                || values.with() != null
                || !values.clauses().equals(ResultClauses.NONE)
                || effects.tables().size() != 1
                || effects.changesSession()
                || effects.callsSequencesOnShard()) {
            return Optional.empty();
        }
        return names.relation(insert.table().name())
                .map(table -> new PlainInsert(insert, table, values.rows()))
                .filter(plain -> plain.hasPlainTable() && plain.returnsOnlyColumns() && plain.runsHarmlessCode(names));
    }

    /** Returns what the first row gives a column, which is {@link DefaultValue} if it is left out. */
    public Expression valueOf(Attribute column) {
        List<Expression> row = rows.getFirst();
        int position = statement.columns().isEmpty()
                ? table.columns().indexOf(column)
                : statement.columns().stream().map(ColumnTarget::name).toList().indexOf(column.name());
        return position >= 0 && position < row.size() ? row.get(position) : new DefaultValue();
    }

    private boolean hasPlainTable() {
        return table.kind() == Relation.Kind.TABLE
                && !table.partition()
                && !table.isTemporary()
                && !table.rowSecurity()
                && table.rules(Rule.Event.INSERT).isEmpty()
                && table.triggers().stream().noneMatch(Trigger::onInsert);
    }

    private boolean returnsOnlyColumns() {
        Returning returning = statement.returning();
        return returning == null
                || returning.items().stream()
                        .allMatch(item -> item.expression() instanceof ColumnRef column
                                && (column.star()
                                        || table.column(column.names().getLast())
                                                .isPresent()));
    }

    private boolean runsHarmlessCode(Names names) {
        List<SelectItem> computed = new ArrayList<>();
        Stream<Expression> defaults = table.columns().stream()
                .filter(column -> !column.isGenerated())
                .flatMap(column -> Stream.ofNullable(column.defaultSql()))
                .filter(NEXTVAL.asMatchPredicate().negate())
                .map(Parser::parseExpression);
        Stream.concat(rows.stream().flatMap(List::stream), defaults)
                .filter(value ->
                        !(value instanceof Parameter || value instanceof Literal || value instanceof DefaultValue))
                .forEach(value -> computed.add(new SelectItem(value, null)));
        Select all = Select.of(computed, List.of(), null);
        Footprints footprints = names.footprints();
        return isHarmless(footprints.ofWrite(table, Set.of(Footprints.Event.INSERT)))
                && (computed.isEmpty() || isHarmless(footprints.ofSyntax(all)))
                // A one-shot transaction has its own value of that setting.
                && Trees.findAll(all, Literal.class).stream()
                        .noneMatch(literal -> literal.value().equalsIgnoreCase("lock_timeout"));
    }

    private static boolean isHarmless(Footprint code) {
        return HARMLESS.containsAll(code.traits())
                && code.reads().isEmpty()
                && code.writes().isEmpty();
    }
}
