package dev.neki.planner.write;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.write.Change;
import dev.neki.planner.plan.write.ConflictUpdate;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.WriteRefusals;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Splits ON CONFLICT DO UPDATE in two, so that the router computes the clause, and only for a row that has a conflict.
 *
 * <pre>
 * INSERT … DO UPDATE SET n = f(t.n, excluded.n)   =&gt;   INSERT … DO UPDATE SET n = t.n WHERE note(t.ctid, t.n, excluded.n) IS NULL
 *                                                      UPDATE t SET n = f($2, $3) WHERE ctid = $1
 * </pre>
 *
 * The update is then planned as any other, so it may read other shards, call sequences and move its row.
 */
final class ConflictUpdatePlanner {
    private final WriteContext context;
    private final Modification.Insert insert;
    private final Modification.OnConflict clause;
    private final Scalar condition;
    private final BatchValues batch;
    private final MatchedRows rows;
    private final List<Assignment> noted = new ArrayList<>();

    ConflictUpdatePlanner(WriteContext context, Modification.Insert insert) {
        this.context = context;
        this.insert = insert;
        this.clause = requireNonNull(withNotedTableOid().onConflict());
        this.batch = new BatchValues(context);
        this.condition = guarded(context, insert, clause.condition());
        this.rows = new MatchedRows(context, context.target(insert.target()), batch, true, Rel.Lock.Strength.UPDATE);
        noted.addAll(0, rows.fields());
        boolean isBound = context.catalog().isBoundByPolicies(context.binder().role(), target().relation());
        // A policy may check any column of the new row.
        Stream.concat(
                        isBound
                                ? target().relation().columns().stream().map(target()::column)
                                : target().keyColumns().stream(),
                        update().scalars().stream().flatMap(value -> Trees.freeColumns(value).stream()))
                .distinct()
                .filter(column -> !Assignment.columns(noted).contains(column))
                .forEach(column -> noted.add(Assignment.identity(column)));
    }

    /** Only the row's shard can translate its {@code tableoid}, so it notes the result, and the clause reads that. */
    private Modification.Insert withNotedTableOid() {
        TranslateTableOids oids = new TranslateTableOids(context, insert);
        Optional<Column> own = insert.target().outputs().stream()
                .filter(oids::needsTranslation)
                .findFirst();
        if (own.isEmpty()) {
            return insert;
        }
        Assignment known = context.ids().assign("table", oids.translated(own.get()));
        noted.add(known);
        return (Modification.Insert) Trees.rewrite(insert, node -> node.equals(known.value()) ? known.column() : node);
    }

    /** Whether a write has such a clause, and the role may read the row that it would update. */
    static boolean canSplit(WriteContext context, Modification write) {
        WriteTarget target = context.target(write.target());
        return write instanceof Modification.Insert
                && !write.updates().isEmpty()
                && target.relation().isTable()
                && !target.isKeyless()
                && context.may("SELECT", target.relation());
    }

    static boolean splits(WriteContext context, Modification write) {
        return context.isRowByRow() && canSplit(context, write);
    }

    /** Returns the table, with the columns of a row's address. */
    WriteTarget target() {
        return rows.target();
    }

    /** Returns the clause for the shard. It names the same columns, since rights, locks and statement triggers go by those. */
    Modification.OnConflict noting() {
        WriteTarget target = target();
        List<Scalar> values =
                new ArrayList<>(List.of(RowAddress.of(context, target).text()));
        noted.forEach(each -> values.add(context.withoutDomain(each.value())));
        Template.Builder note = Template.builder()
                .text("(pg_catalog.set_config('" + ConflictUpdate.SETTING + "', pg_catalog.format('%s', ROW(");
        for (int index = 0; index < values.size(); index++) {
            Scalar value = values.get(index);
            // A row's tableoid travels as an integer.
            note.text(index == 0 ? "(" : ", (")
                    .operand(value)
                    .text(value.type().oid() == Oid.INT4 ? ")::pg_catalog.int4" : ")");
        }
        List<Modification.Write> unchanged = clause.writes().stream()
                .map(write -> target.attribute(write.target().number()))
                .distinct()
                .map(target::unchanged)
                .toList();
        return new Modification.OnConflict(
                clause.constraint(),
                clause.arbiter(),
                clause.arbiterCondition(),
                clause.excluded(),
                unchanged,
                new Scalar.Opaque(note.text(")), true) IS NULL)").build(), SqlType.BOOLEAN, Volatility.VOLATILE));
    }

    /** Plans the update. Call it once the insert counts as written, so that the clause's subqueries do not see its rows. */
    ConflictUpdate plan(StageList stages) {
        Modification.Update update = update();
        List<Column> texts = new ArrayList<>(List.of(context.ids().column("address", SqlType.TEXT)));
        List<Assignment> values = new ArrayList<>();
        for (Assignment each : noted) {
            texts.add(context.ids().column(each.column().name(), SqlType.TEXT));
            context.sentAsText().add(each.column().type().oid());
            values.add(new Assignment(
                    each.column(),
                    context.fromWire(texts.getLast(), each.column().type())));
        }
        int input = context.ids().next();
        Rel conflict = rows.alreadyLocked(new Rel.Project(new Rel.Input(input, texts), values));
        // The policies for SELECT apply as to an update that reads its row.
        WritePolicies policies = new WritePolicies(
                context,
                update.withReturning(new Modification.Returning(
                        List.of(Assignment.identity(target().scan().outputs().getFirst())), List.of(), List.of())));
        Change change = new Changes(context, target(), batch, insert.returning(), UnaryOperator.identity(), policies)
                .update(rows, clause.writes());
        Rel.Project source = batch.source(
                condition.equals(Scalar.TRUE) ? conflict : Rel.Limit.barrier(new Rel.Filter(conflict, condition)));
        Stage.Keyed keyed = new Stage.Keyed(
                context.ids().next(),
                target().relation().name(),
                Set.of(),
                List.of(),
                context.operator(stages.asOfStart(source), source.outputs()),
                rows.existing(ExistingRows.Repeats.IMPOSSIBLE),
                -1,
                List.of(change),
                null,
                WriteTrees.types(insert));
        if (Scalars.any(clause.condition(), ConflictUpdatePlanner::isCalledOnce)) {
            throw WriteRefusals.inSteps(
                    "a volatile subquery in the condition of ON CONFLICT DO UPDATE would run for each conflict");
        }
        boolean callsOnce = Trees.any(update, ConflictUpdatePlanner::isCalledOnce);
        String oneRowOnly =
                callsOnce ? "a volatile subquery of ON CONFLICT DO UPDATE would run again for a second conflict" : null;
        return new ConflictUpdate(
                input,
                new Stage.RowByRow(
                        keyed,
                        target().relation(),
                        "updated",
                        null,
                        policies.areCheckedInRouter() ? policies.plan(source.outputs(), keyed, stages) : null,
                        null,
                        false,
                        null,
                        List.of(),
                        oneRowOnly));
    }

    /** An existing row that the policies do not let the role update is an error, where an UPDATE would pass it over. */
    private static Scalar guarded(WriteContext context, Modification.Insert insert, Scalar condition) {
        if (!context.catalog()
                .isBoundByPolicies(
                        context.binder().role(), context.target(insert.target()).relation())) {
            return condition;
        }
        Scalar allowed = new WritePolicies(context, insert).requireChangeable(Policy.Command.UPDATE);
        return new Scalar.Case(List.of(new Scalar.Case.When(allowed, condition)), Scalar.FALSE, SqlType.BOOLEAN);
    }

    private static boolean isCalledOnce(Scalar node) {
        return node instanceof Subquery && Trees.freeColumns(node).isEmpty() && Scalars.isVolatile(node);
    }

    private Modification.Update update() {
        return new Modification.Update(
                rows.target().scan(), clause.writes(), null, condition, Modification.Returning.NONE);
    }
}
