package dev.neki.planner.write;

import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.rewrite.Guards;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Follows a statement as Postgres runs it, to find what happens while one part of its WITH is unfinished. Postgres computes a part's
 * next row only when that is read, and finishes a write that is left over at the statement's end. Stages run it whole when it is
 * first named, which shows if the code of one part uses a table that the other writes, or if both change the same table's rows.
 *
 * <p>A join counts as reading the part whole before anything else, which is one of the plans that Postgres may choose.
 */
final class PartOverlap {
    /** How far the part has got. */
    private enum Progress {
        UNSTARTED,
        /** What happens now is for one of its rows, and it has made no later one. */
        STREAMING,
        /** Its reader has stopped early. */
        STOPPED,
        FINISHED
    }

    private final WriteContext context;
    private final Rel.With with;
    private final Cte part;
    private final Set<Relation> changed;
    private final Footprint code;
    private final Set<Integer> before;
    private final Set<Integer> entered = new HashSet<>();
    private final List<Cte> open = new ArrayList<>();
    private List<Cte> readers = List.of();
    private Progress progress = Progress.UNSTARTED;

    /** Whether its progress holds only for the rows that come of the node which has read it, of which there may be none. */
    private boolean skippable;

    /** Whether the node at hand runs for one of the part's rows, so that its own end is not the part's. */
    private boolean withinRow;

    private boolean named;
    private boolean unstarted;
    private boolean stopped;
    private final Set<Cte> streamed = new HashSet<>();

    /** Takes the ids of the common tables whose stages come before the part's. */
    PartOverlap(WriteContext context, Rel.With with, Cte part, Set<Integer> before) {
        this.context = context;
        this.with = with;
        this.part = part;
        this.before = before;
        OwnWrites own = new OwnWrites(context, WriteTrees.find(part.query(), Modification.class));
        this.code = WriteTrees.find(part.query(), Scalar.class).stream()
                .map(own::ofVolatileCalls)
                .reduce(own.beforeRows(), Footprint::and);
        this.changed = new HashSet<>(own.changed());
        changed.addAll(code.writes());
        if (changed.isEmpty() && code.equals(Footprint.NONE)) {
            return;
        }
        follow(with.body());
        // A part that the body does not name comes after it in the router too.
        unstarted &= named;
        for (Cte rest : with.ctes().reversed()) {
            advance(Progress.FINISHED);
            progress = skippable ? Progress.UNSTARTED : progress;
            if (WriteOrder.writes(rest) && rest.id() == part.id()) {
                break;
            } else if (WriteOrder.writes(rest)) {
                enter(rest);
            }
        }
    }

    /** Whether the difference may show even if the part has only one row, because Postgres may not have started it. */
    boolean showsBeforeStart() {
        return unstarted;
    }

    /** Whether it may show that the part's later rows are left for the statement's end. */
    boolean showsAfterStop() {
        return stopped;
    }

    /** Returns the common tables, from the part on, whose reader must get each row before the next is made. */
    Set<Cte> streamed() {
        return streamed;
    }

    private void enter(Cte cte) {
        if (entered.add(cte.id())) {
            open.add(cte);
            follow(cte.query());
            open.removeLast();
        }
    }

    private void follow(Rel rel) {
        if (progress == Progress.FINISHED && !skippable) {
            return;
        }
        boolean outer = withinRow;
        withinRow |= progress == Progress.STREAMING;
        switch (rel) {
            case Rel.CteScan scan
            when scan.cte() == part.id() -> {
                if (progress != Progress.FINISHED) {
                    progress = Progress.STREAMING;
                    readers = List.copyOf(open);
                }
                skippable = false;
                named = true;
            }
            case Rel.CteScan scan ->
                with.ctes().stream().filter(cte -> cte.id() == scan.cte()).forEach(this::enter);
            case Rel.Join join
            when !join.isLateral() -> {
                boolean rightFirst = WriteOrder.readBy(join.right()).contains(part.id());
                for (Rel side : rightFirst ? join.inputs().reversed() : join.inputs()) {
                    follow(side);
                    advance(Progress.FINISHED);
                }
                evaluate(rel);
            }
            case Modification write -> follow(write);
            default -> {
                rel.inputs().forEach(this::follow);
                evaluate(rel);
                if (rel instanceof Rel.Sort || rel instanceof Rel.Aggregate || rel instanceof Rel.Distinct) {
                    advance(Progress.FINISHED);
                } else if (rel instanceof Rel.Limit limit && limit.count() != null) {
                    stopped |= !withinRow && progress == Progress.STREAMING && !streamed.isEmpty();
                    advance(Progress.STOPPED);
                }
            }
        }
        withinRow = outer;
    }

    private void follow(Modification write) {
        write.inputs().forEach(this::follow);
        if (!(write instanceof Modification.Insert)) {
            advance(Progress.FINISHED);
        }
        switch (write) {
            case Modification.Insert insert -> {}
            case Modification.Update update -> {
                condition(update.condition(), true);
                update.writes().forEach(each -> evaluate(each.value(), true));
            }
            case Modification.Delete delete -> condition(delete.condition(), true);
            case Modification.Merge merge -> {
                condition(merge.condition(), true);
                merge.withReturning(Modification.Returning.NONE).scalars().forEach(this::perhaps);
            }
        }
        OwnWrites own = new OwnWrites(context, List.of(write));
        happens(own.beforeRows(), own.changed(), progress != Progress.STREAMING && meets(write));
        if (write instanceof Modification.Insert insert && insert.onConflict() != null) {
            insert.withReturning(Modification.Returning.NONE).scalars().forEach(this::perhaps);
        }
        write.returning().values().forEach(each -> evaluate(each.value(), true));
    }

    /** Whether a write and the part may want the same row, or the same key, so that the first one wins. */
    private boolean meets(Modification write) {
        return WriteTrees.find(part.query(), Modification.class).stream()
                .anyMatch(own -> rootOf(own).equals(rootOf(write))
                        && (isPlainInsert(own) ? isUpsert(write) : !isPlainInsert(write) || isUpsert(own)));
    }

    private Relation rootOf(Modification write) {
        return context.catalog().root(context.target(write.target()).relation());
    }

    private static boolean isUpsert(Modification write) {
        return write instanceof Modification.Insert insert && insert.onConflict() != null;
    }

    private static boolean isPlainInsert(Modification write) {
        return write instanceof Modification.Insert && !isUpsert(write);
    }

    private void evaluate(Rel rel) {
        boolean mayBeEmpty = !rel.inputs().stream().allMatch(PartOverlap::hasRow);
        if (rel instanceof Rel.Filter filter) {
            condition(filter.condition(), mayBeEmpty);
        } else {
            rel.scalars().forEach(value -> evaluate(value, mayBeEmpty));
        }
    }

    private static boolean hasRow(Rel rel) {
        return (rel instanceof Rel.Values values && !values.rows().isEmpty())
                || (rel instanceof Rel.Aggregate all && all.keys().isEmpty());
    }

    /** A row that passes NOT EXISTS has seen the subquery's end. */
    private void condition(Scalar condition, boolean mayBeEmpty) {
        for (Scalar term : Scalars.conjuncts(condition)) {
            Progress former = progress;
            evaluate(term, mayBeEmpty);
            if (term instanceof Scalar.Not(Subquery.Exists none)
                    && former == Progress.UNSTARTED
                    && progress == Progress.STOPPED) {
                progress = Progress.FINISHED;
                skippable = true;
            }
        }
    }

    private void evaluate(Scalar value, boolean mayBeEmpty) {
        Guards.map(value, List.of(), (child, guards) -> {
            if (guards.isEmpty()) {
                evaluate(child, mayBeEmpty);
            } else {
                perhaps(child);
            }
            return child;
        });
        if (value instanceof Subquery subquery) {
            Progress former = progress;
            follow(subquery.query());
            if (former != Progress.STREAMING) {
                advance(
                        value instanceof Subquery.Exists
                                        && Trees.freeColumns(subquery).isEmpty()
                                ? Progress.STOPPED
                                : Progress.FINISHED);
            }
            skippable |= mayBeEmpty && former == Progress.UNSTARTED && progress != former;
        }
        Footprint called = new OwnWrites(context, List.of()).ofVolatileCalls(value);
        happens(called, called.writes(), false);
    }

    /** Follows an expression that Postgres may skip. */
    private void perhaps(Scalar value) {
        Progress former = progress;
        boolean wasSkippable = skippable;
        evaluate(value, true);
        progress = former;
        skippable = wasSkippable;
    }

    private void advance(Progress next) {
        progress = progress == Progress.STREAMING && !withinRow ? next : progress;
    }

    private void happens(Footprint other, Set<Relation> written, boolean sameRows) {
        boolean shows = sameRows
                || (!changed.isEmpty() && OwnWrites.uses(other, changed))
                || (!written.isEmpty() && OwnWrites.uses(code, written));
        if (!shows || (!open.isEmpty() && before.contains(open.getLast().id()))) {
            return;
        }
        switch (progress) {
            case UNSTARTED -> unstarted = true;
            case STOPPED -> stopped = true;
            case STREAMING -> {
                streamed.add(part);
                streamed.addAll(readers.subList(Math.min(open.size(), readers.size()), readers.size()));
            }
            case FINISHED -> {}
        }
    }
}
