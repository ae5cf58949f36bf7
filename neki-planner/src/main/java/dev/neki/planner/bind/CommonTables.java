package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.With;
import dev.neki.planner.bind.Source.Field;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Traversal;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Conversions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Binds a WITH clause and what it is in front of. */
final class CommonTables {
    private CommonTables() {}

    static BoundQuery around(Scope scope, @Nullable With with, Function<Scope, BoundQuery> body) {
        if (with == null) {
            return body.apply(scope);
        }
        Map<String, Entry> visible = new HashMap<>();
        Scope inner = scope.withCtes(visible);
        List<CteInlining.Candidate> bound = new ArrayList<>();
        List<Entry> entries = new ArrayList<>();
        for (CommonTable table : with.tables()) {
            Entry entry = new Entry(inner, table, bound);
            entries.add(entry);
            // Without RECURSIVE, an item sees only those before it.
            if (!with.recursive()) {
                entry.bind();
            }
            if (visible.put(table.name(), entry) != null) {
                throw new BindException(
                        BindException.DUPLICATE_ALIAS,
                        "WITH query name \"" + table.name() + "\" specified more than once");
            }
        }
        entries.forEach(Entry::bind);
        BoundQuery query = body.apply(inner);
        return query.withRel(CteInlining.apply(bound, query.rel()));
    }

    /** One item of WITH. It is bound when it is first read, so that each comes after those that it reads. */
    static final class Entry {
        private final Scope scope;
        private final CommonTable syntax;
        private final List<CteInlining.Candidate> bound;
        private final int id;
        private @Nullable List<RowShapes.Field> shape;
        private List<Column> results = List.of();
        private boolean started;
        private boolean finished;
        private boolean recursive;

        private Entry(Scope scope, CommonTable syntax, List<CteInlining.Candidate> bound) {
            this.scope = scope;
            this.syntax = syntax;
            this.bound = bound;
            this.id = scope.binding().ids().next();
        }

        FromClause scan(String name, List<String> aliases) {
            bind();
            if (shape == null) {
                throw new BindException(
                        "42P19", "recursive reference to query \"" + syntax.name() + "\" must follow a UNION");
            }
            recursive |= !finished;
            Ids ids = scope.binding().ids();
            List<RowShapes.Field> all = new ArrayList<>(shape);
            all.addAll(traversalFields());
            List<Column> columns = all.stream()
                    .map(field -> ids.column(field.name(), field.type()))
                    .toList();
            for (int index = 0; index < results.size(); index++) {
                new RowShapes(scope.binding()).remember(columns.get(index), results.get(index));
            }
            List<Field> fields = Field.list(
                    name, columns, all.stream().map(RowShapes.Field::name).toList(), aliases);
            // Inside the recursion, a star leaves out what SEARCH and CYCLE add.
            int starred = finished ? fields.size() : shape.size();
            Rel scan = new Rel.CteScan(id, name, columns);
            return new ComputedSource(ids, fields.subList(0, starred), SqlType.RECORD)
                    .clause(() -> scan, name, fields.subList(starred, fields.size()), List.of());
        }

        private void bind() {
            if (started) {
                return;
            }
            started = true;
            QueryBinder binder = new QueryBinder(scope);
            BoundQuery query = syntax.body() instanceof Query read
                    ? binder.bind(read, false, anchor -> shape = shapeOf(anchor))
                    : binder.statement(syntax.body());
            List<RowShapes.Field> fields = shapeOf(query);
            shape = fields;
            results = query.columns();
            finished = true;
            List<String> names =
                    new ArrayList<>(fields.stream().map(RowShapes.Field::name).toList());
            checkTraversal(names);
            traversalFields().forEach(field -> names.add(field.name()));
            Cte cte = new Cte(
                    id, syntax.name(), query.rel(), query.columns(), List.copyOf(names), recursive, traversal(names));
            bound.add(new CteInlining.Candidate(
                    cte, syntax.materialization() == CommonTable.Materialization.MATERIALIZED));
        }

        private List<RowShapes.Field> shapeOf(BoundQuery query) {
            return Field.list(syntax.name(), query.columns(), query.names(), syntax.columns()).stream()
                    .map(field ->
                            new RowShapes.Field(field.name(), field.value().type()))
                    .toList();
        }

        private void checkTraversal(List<String> columns) {
            List<String> used = Lists.concat(
                    syntax.search() == null ? List.of() : syntax.search().columns(),
                    syntax.cycle() == null ? List.of() : syntax.cycle().columns());
            for (String column : used) {
                if (!columns.contains(column)) {
                    throw new BindException(
                            BindException.SYNTAX_ERROR,
                            "column \"" + column + "\" of SEARCH or CYCLE not in WITH query column list");
                }
            }
            Set<String> taken = new HashSet<>(columns);
            for (RowShapes.Field added : traversalFields()) {
                if (!taken.add(added.name())) {
                    throw new BindException(
                            BindException.SYNTAX_ERROR,
                            "column name \"" + added.name() + "\" already used in WITH query column list");
                }
            }
        }

        private List<RowShapes.Field> traversalFields() {
            List<RowShapes.Field> fields = new ArrayList<>();
            CommonTable.Search search = syntax.search();
            if (search != null) {
                int type = search.breadthFirst() ? Oid.RECORD : Oid.RECORD_ARRAY;
                fields.add(new RowShapes.Field(search.sequenceColumn(), SqlType.of(type)));
            }
            CommonTable.Cycle cycle = syntax.cycle();
            if (cycle != null) {
                fields.add(new RowShapes.Field(cycle.markColumn(), marks(cycle).type()));
                fields.add(new RowShapes.Field(cycle.pathColumn(), SqlType.of(Oid.RECORD_ARRAY)));
            }
            return fields;
        }

        private Conversions.Unified marks(CommonTable.Cycle cycle) {
            List<Scalar> marks = new ExpressionBinder(scope).bindAll(List.of(cycle.markValue(), cycle.markDefault()));
            return scope.binding().conversions().unify(marks, "CYCLE");
        }

        private @Nullable Traversal traversal(List<String> names) {
            CommonTable.Search search = syntax.search();
            CommonTable.Cycle cycle = syntax.cycle();
            if (search == null && cycle == null) {
                return null;
            }
            List<Scalar> marks = cycle == null ? List.of() : marks(cycle).values();
            return new Traversal(
                    ((search == null ? "" : search.toSql()) + " " + (cycle == null ? "" : cycle.toSql())).strip(),
                    search == null ? List.of() : places(search.columns(), names, "search"),
                    search != null && search.breadthFirst(),
                    cycle == null
                            ? null
                            : new Traversal.Cycle(
                                    places(cycle.columns(), names, "cycle"), marks.getFirst(), marks.getLast()));
        }

        private List<Integer> places(List<String> columns, List<String> names, String clause) {
            return Lists.of(columns, name -> {
                int place = names.subList(0, results.size()).indexOf(name);
                if (place < 0) {
                    throw new BindException("42601", clause + " column \"" + name + "\" not in WITH query column list");
                }
                return place;
            });
        }
    }
}
