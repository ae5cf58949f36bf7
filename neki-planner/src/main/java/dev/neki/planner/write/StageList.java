package dev.neki.planner.write;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Field;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.Step;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The stages of one statement, as they are planned. In Postgres, all parts of a statement see the tables as they were
 * when it began. But each stage is a statement of its own on the shards, and sees what earlier stages wrote. So when a
 * later stage reads a table that an earlier one writes, that read is moved before all writes.
 */
final class StageList {
    private final WriteContext context;
    private final List<Stage> first = new ArrayList<>();
    private final List<Stage> rest = new ArrayList<>();
    private final Set<Integer> written = new HashSet<>();

    StageList(WriteContext context) {
        this.context = context;
    }

    List<Stage> all() {
        return Stream.concat(first.stream(), rest.stream()).toList();
    }

    void add(Stage stage) {
        rest.add(stage);
    }

    /** Returns how many stages follow those at the start. */
    int size() {
        return rest.size();
    }

    /** Has the stages after a position run for each row of the one at that position. */
    void runForEachRowOf(int position) {
        List<Stage> later = rest.subList(position + 1, rest.size());
        Stage joined = ((Stage.RowByRow) rest.get(position)).followedBy(List.copyOf(later));
        later.clear();
        rest.set(position, joined);
    }

    /** Records that a table changes, along with those that its foreign keys' actions reach. */
    void wrote(Relation table, boolean cascades) {
        for (Relation member :
                context.catalog().withDescendants(context.catalog().root(table))) {
            context.noteWritten(member);
            if (written.add(member.oid()) && cascades) {
                context.catalog().foreignKeysTo(member).stream()
                        .filter(key ->
                                key.onDelete().changesRows() || key.onUpdate().changesRows())
                        .forEach(key -> wrote(context.catalog().relation(key.relation()), true));
            }
        }
    }

    boolean hasWritten(Relation table) {
        return written.contains(table.oid());
    }

    /** Returns the tree with its reads of written tables moved to stages at the start. */
    Rel asOfStart(Rel root) {
        return WriteTrees.replace(root, rel -> {
            if (rel instanceof Modification || Trees.scans(rel).stream().noneMatch(this::seesWrites)) {
                return rel instanceof Modification ? Optional.empty() : Optional.of(rel);
            }
            if (Trees.isClosed(rel)
                    && !isLate(rel)
                    && !WriteTrees.readsStage(rel)
                    && rel.outputs().stream().allMatch(column -> context.canSend(column.type()))) {
                return Optional.of(readFirst(rel, rel.outputs()));
            }
            if (rel instanceof Rel.Lock
                    || (rel.inputs().isEmpty() && rel.scalars().isEmpty())) {
                throw WriteRefusals.inSteps(
                        "one part locks the rows of a table that another has written, or reads them too late");
            }
            return Optional.empty();
        });
    }

    /** Whether a query calls a volatile function that must see the earlier parts' writes. */
    private boolean isLate(Rel rel) {
        OwnWrites none = new OwnWrites(context, List.of());
        return !(rel instanceof Rel.ViewScan) && Trees.any(rel, node -> context.seesWrites(none.ofVolatileCalls(node)));
    }

    private boolean seesWrites(Rel.Scan scan) {
        return written.contains(scan.table().oid())
                || context.seesWrites(context.footprints()
                        .ofScan(context.catalog().relation(scan.table().oid())));
    }

    /** Adds a stage at the start that keeps a query's rows, and returns a relation that reads them. */
    Rel readFirst(Rel query, List<Column> columns) {
        Rel.Project wire = context.toWire(query, columns);
        return keepFirst(context.operator(wire, wire.outputs()), wire.outputs(), columns);
    }

    /** Does as {@link #readFirst} for the rows of one query on each shard. */
    Rel readFirstOnEach(List<ShardId> shards, List<Rel> queries, List<Column> columns) {
        List<Column> wire = context.toWire(queries.getFirst(), columns).outputs();
        List<Field> fields = wire.stream()
                .map(column -> new Field(column.name(), column.type().oid()))
                .toList();
        List<Operator> parts = new ArrayList<>();
        for (int index = 0; index < shards.size(); index++) {
            Rel.Project query = context.toWire(queries.get(index), columns);
            Route route = context.route(query, query.outputs(), ShardSelector.of(shards.get(index)));
            parts.add(new Operator(new Step.Fetch(route, List.of(), List.of(), null), fields, 1));
        }
        return keepFirst(new Operator(new Step.Concat(parts), fields, parts.size()), wire, columns);
    }

    private Rel keepFirst(Operator source, List<Column> wire, List<Column> columns) {
        Stage stage = new Stage.Read(context.ids().next(), source);
        first.add(stage);
        return StageResult.of(stage.id(), wire).read(context, columns);
    }
}
