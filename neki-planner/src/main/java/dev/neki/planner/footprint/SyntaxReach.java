package dev.neki.planner.footprint;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.ArrayComparison;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.ColumnTarget;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.Merge;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.SubqueryComparison;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Truncate;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.Update;
import dev.neki.parser.ast.ValueFunction;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Step;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.clock.ClockCalls;
import dev.neki.planner.code.DynamicSql;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.footprint.Footprints.Event;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives an upper bound for code that is not bound, and for utility statements. A name counts for all that it could mean,
 * any value may meet any implicit cast, and no table is used by a known key.
 */
record SyntaxReach(Reach reach) {
    /** The operators that IN, CASE, BETWEEN, LIKE, USING and the like use without naming them. */
    private static final List<String> IMPLIED_OPERATORS =
            List.of("=", "<>", "<", "<=", ">", ">=", "~~", "!~~", "~~*", "!~~*", "~", "!~");

    /** What SQL may run without naming it. */
    private static final List<Callee> UNNAMED = Stream.<Callee>concat(
                    Stream.of(new Callee.ImplicitCasts(), new Callee.CastsTo(Oid.TEXT), new Callee.CastsTo(Oid.JSON)),
                    IMPLIED_OPERATORS.stream().map(Callee.AnyOperator::new))
            .toList();

    void read(List<? extends Node> code) {
        for (Node root : code) {
            boolean handlesErrors = Trees.findAll(root, Step.Block.class).stream()
                    .anyMatch(block -> !block.handlers().isEmpty());
            Trees.walk(root, (handlesErrors ? new SyntaxReach(reach.handlingErrors()) : this)::visit);
        }
    }

    /** Follows a write to a view into the tables that it selects from. */
    void writeThrough(Relation view, Set<Event> events) {
        forTablesOf(view, table -> {
            reach.tables().write(table, events, false);
            if (events.contains(Event.INSERT)) {
                reach.tables().defaults(table, List.of());
            }
        });
    }

    /** Visits the relations that a write to a view may go to. */
    void forTablesOf(Relation view, Consumer<Relation> visitor) {
        reach.byName(() -> {
            for (Node statement : Parser.parse(Objects.requireNonNullElse(view.viewSql(), ""))) {
                if (statement instanceof Select select) {
                    select.from().stream()
                            .filter(TableRef.class::isInstance)
                            .flatMap(table -> reach.relations(((TableRef) table).name()).stream())
                            .forEach(visitor);
                }
            }
            return List.of();
        });
    }

    private boolean visit(Node node) {
        Exploration found = reach.found();
        if ((node instanceof Expression || node instanceof Query)
                && !reach.caller().internal()) {
            UNNAMED.forEach(reach.routines()::follow);
        }
        Optional<Expression> wrapped = ClockCalls.unwrap(node);
        if (wrapped.isPresent()) {
            found.add(Trait.ROUTER_CLOCK);
            if (!ClockCalls.isClock(wrapped.get())) {
                read(List.of(wrapped.get()));
            } else if (wrapped.get() instanceof FunctionCall call) {
                if (call.name().name().equals("statement_timestamp")) {
                    found.add(Trait.ROUTER_STATEMENT_CLOCK);
                }
                functions(call.name())
                        .filter(function -> !function.isBuiltIn() && accepts(function, 0))
                        .forEach(reach.routines()::function);
            }
            return false;
        }
        switch (node) {
            case DdlStatement ddl -> found.define(ddl);
            case MaintenanceStatement maintenance -> found.add(Trait.DDL);
            case Step.EndTransaction end -> found.add(Trait.ENDS_TRANSACTION);
            case Step.Raise raise when raise.isNotice() -> found.noteNotice();
            case Embedded.Dynamic dynamic -> dynamic(dynamic.command().expression());
            case Do block -> block(block);
            case TableRef table ->
                reach.relations(table.name()).forEach(relation -> reach.tables().read(relation, false));
            case Insert insert -> insert(insert);
            case Update update -> update(update);
            case Delete delete -> write(delete.table(), EnumSet.of(Event.DELETE));
            case Merge merge -> merge(merge);
            case Truncate truncate -> truncate.tables().forEach(table -> write(table, EnumSet.of(Event.TRUNCATE)));
            case Copy copy -> found.add(Trait.UNREADABLE);
            case Select select -> select(select);
            case FunctionCall call -> call(call);
            case ColumnRef column
            when column.names().size() > 1 -> field(column.names().getLast());
            case Selector.Field field -> field(field.name());
            case OperatorCall call -> operator(call.operator());
            case ArrayComparison comparison -> operator(comparison.operator());
            case SubqueryComparison comparison -> operator(comparison.operator());
            case TypeName type ->
                reach.schemas(type.name())
                        .flatMap(schema -> catalog().type(schema, type.name().name()).stream())
                        .forEach(this::type);
            case Declaration.CopiedType copied -> copied(copied.source());
            case ValueFunction function when ClockCalls.isClock(function) -> reach.add(Trait.CLOCK);
            case SettingStatement.ResetAll all -> reach.routines().resetAll();
            case SettingStatement setting -> reach.routines().set(name(setting));
            case SessionStatement session -> session(session);
            case CursorStatement.Declare cursor -> found.add(Trait.SESSION_STATE);
            case CursorStatement fetchOrClose -> found.add(Trait.OTHERS_CURSORS);
            default -> {}
        }
        // DDL does not run the code that it contains, and no single shard can run DDL anyway.
        return !(node instanceof DdlStatement);
    }

    /** Follows the command of an EXECUTE. */
    void dynamic(Expression command) {
        DynamicSql sql = DynamicSql.of(command, catalog()).orElse(null);
        if (sql == null) {
            reach.found().add(Trait.UNREADABLE);
            reach.found().add(Trait.COMPUTED_SQL);
            return;
        }
        reach.later(sql.text(), () -> {
            List<Statement> statements = Parser.parse(sql.text());
            if (!statements.stream().allMatch(sql::standsFor)) {
                reach.found().add(Trait.UNREADABLE);
                reach.found().add(Trait.COMPUTED_SQL);
            }
            return statements;
        });
    }

    private void block(Do block) {
        if (block.language().equals("plpgsql")) {
            reach.routines().block(block.body());
        } else {
            reach.found().add(Trait.UNREADABLE);
        }
    }

    private void select(Select select) {
        if (select.into() != null) {
            reach.found().add(Trait.DDL);
        }
        if (!select.clauses().locking().isEmpty()) {
            select.from().stream()
                    .flatMap(item -> Trees.findAll(item, TableRef.class).stream())
                    .forEach(table -> write(table, Set.of()));
        }
    }

    private void update(Update update) {
        write(update.table(), EnumSet.of(Event.UPDATE));
        if (!Trees.findAll(update, DefaultValue.class).isEmpty()) {
            allDefaults(update.table());
        }
    }

    private void call(FunctionCall call) {
        int count =
                call.arguments().size() + (call.withinGroup() ? call.orderBy().size() : 0);
        if (call.name().name().equals("set_config") && count > 0) {
            reach.routines().setConfig(constant(call.arguments().getFirst()).orElse(null));
        }
        if (call.name().name().equals("current_setting") && count > 0) {
            reach.routines()
                    .currentSetting(constant(call.arguments().getFirst()).orElse(null));
        }
        // A call such as small(1) may be a cast.
        reach.schemas(call.name())
                .flatMap(schema -> catalog().type(schema, call.name().name()).stream())
                .forEach(this::type);
        functions(call.name()).filter(function -> accepts(function, count)).forEach(reach.routines()::anyOverload);
    }

    /**
     * A function of one argument can be called as if it were a field of that argument. Of Postgres's own only the volatile ones
     * count, since columns often have the name of another, such as {@code age}.
     */
    private void field(String name) {
        functions(QualifiedName.of(name))
                .filter(function -> accepts(function, 1))
                .filter(function -> !function.isBuiltIn()
                        || (function.volatility() == Volatility.VOLATILE && BuiltInTraits.isCallable(function)))
                .forEach(reach.routines()::anyOverload);
    }

    private void type(PgType type) {
        reach.routines().domainChecks(type.oid());
        reach.routines().follow(new Callee.CastsTo(type.oid()));
    }

    /** The name before %TYPE or %ROWTYPE has a table as its last part or its last but one. */
    private void copied(List<String> source) {
        catalog().userObjects().relations().stream()
                .filter(table -> source.contains(table.name()))
                .forEach(table -> reach.routines().domainChecks(table.rowType()));
    }

    private void insert(Insert insert) {
        write(insert.table(), events(insert));
        boolean asksForDefaults = insert.overriding() != null
                || !Trees.findAll(insert, DefaultValue.class).isEmpty();
        List<String> given = asksForDefaults
                ? List.of()
                : insert.columns().stream().map(ColumnTarget::name).toList();
        reach.relations(insert.table().name()).forEach(table -> reach.tables().defaults(table, given));
    }

    private void merge(Merge merge) {
        write(merge.table(), EnumSet.of(Event.INSERT, Event.UPDATE, Event.DELETE));
        allDefaults(merge.table());
    }

    private void allDefaults(TableRef table) {
        reach.relations(table.name()).forEach(relation -> reach.tables().defaults(relation, List.of()));
    }

    private void session(SessionStatement statement) {
        switch (statement) {
            case SessionStatement.Notify notify -> reach.found().add(Trait.NOTIFIES);
            case SessionStatement.Execute execute -> reach.found().add(Trait.UNREADABLE);
            case SessionStatement.Show show -> {}
            case SessionStatement.SetConstraints constraints -> {}
            default -> {
                reach.found().add(Trait.SESSION_STATE);
                if (statement instanceof SessionStatement.Listen || statement instanceof SessionStatement.Unlisten) {
                    reach.found().add(Trait.LISTENS);
                }
            }
        }
    }

    private void operator(QualifiedName symbol) {
        reach.routines().follow(new Callee.AnyOperator(symbol.name()));
    }

    private void write(TableRef table, Set<Event> events) {
        for (Relation relation : reach.relations(table.name())) {
            reach.tables().write(relation, events, false);
            new LateKeyChecks(reach, events, column -> true).note(relation);
        }
    }

    private Stream<PgFunction> functions(QualifiedName name) {
        List<String> schemas = reach.schemas(name).toList();
        return catalog().functions(name.name()).stream().filter(function -> schemas.contains(function.schema()));
    }

    private Catalog catalog() {
        return reach.catalog();
    }

    private static boolean accepts(PgFunction function, int count) {
        int declared = function.argumentTypes().size();
        return function.kind() == PgFunction.Kind.PROCEDURE
                || (count + function.defaultCount() >= declared && (count <= declared || function.variadic() != 0));
    }

    private static Set<Event> events(Insert insert) {
        return insert.onConflict() == null || insert.onConflict().assignments().isEmpty()
                ? EnumSet.of(Event.INSERT)
                : EnumSet.of(Event.INSERT, Event.UPDATE);
    }

    private static @Nullable String name(SettingStatement statement) {
        return switch (statement) {
            case SettingStatement.SetParameter set -> set.name();
            case SettingStatement.SetFromCurrent set -> set.name();
            case SettingStatement.Reset reset -> reset.name();
            case SettingStatement.ResetAll all -> null;
            case SettingStatement.SetTransaction modes -> null;
            case SettingStatement.SetSnapshot snapshot -> null;
        };
    }

    private static Optional<String> constant(Expression expression) {
        return expression instanceof Literal literal && literal.kind() == Literal.Kind.STRING
                ? Optional.of(literal.value())
                : Optional.empty();
    }
}
