package dev.neki.planner.footprint;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.code.BoundCode;
import dev.neki.planner.code.CodeBinder;
import dev.neki.planner.footprint.Footprint.Trait;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Walks from catalog objects to the code that they run, and adds what it finds to a footprint: from a table to its
 * triggers and policies, from a function to its body, and so on. This is one place of that walk, and reads the code that it
 * finds there. {@link #routines} and {@link #tables} lead on to more.
 *
 * @param binder that of the session. Code is bound for its role, and the policies of other roles are followed apart
 * @param inOwnText whether this is the text of a statement that the router plans, and no stored code. The router itself
 *     answers for the clock, the sequences and the session there
 */
record Reach(Placements placements, Binder binder, Memo memo, Caller caller, Exploration found, boolean inOwnText) {
    Reach(Placements placements, Binder binder, Memo memo, Caller caller, Exploration found) {
        this(placements, binder, memo, caller, found, false);
    }

    Catalog catalog() {
        return placements.catalog();
    }

    RoutineReach routines() {
        return new RoutineReach(this);
    }

    TableReach tables() {
        return new TableReach(this);
    }

    Reach asOwnText() {
        return new Reach(placements, binder, memo, caller, found, true);
    }

    /** Whether the code must get the client's own values, which a pooled connection does not have. */
    boolean isUsersStoredCode() {
        return !inOwnText && !caller.internal();
    }

    /** Whether a name in this schema is one of the router's objects, which it has let the statement use. */
    boolean isRoutersObject(String schema) {
        return inOwnText && schema.equals(Placements.INTERNAL_SCHEMA);
    }

    /** Follows such an object only for what it leaves on the connection, and returns all that it does. */
    Footprint routersObject(Consumer<Reach> use) {
        Exploration apart = new Exploration(false);
        use.accept(new Reach(placements, binder, memo, caller, apart));
        Footprint does = apart.finish();
        if (does.mayChangeSession()) {
            found.add(Trait.SESSION_STATE);
        }
        return does;
    }

    /** Notes what a built-in, or a literal such as {@code 'now'}, does. */
    void add(Trait trait) {
        found.add(inOwnText ? trait.inOwnText() : trait);
    }

    /** Notes that stored code asks which objects exist. Only the authoritative shard has the session's temporary ones. */
    void looksIntoCatalog() {
        if (catalog().hasTemporaryRelations()) {
            needsClientsCatalog();
        }
    }

    /**
     * Notes that stored code must see the catalog of the authoritative shard, with its OIDs. That does not hold for the code of a
     * row or a constraint, which is given the OIDs of its own shard.
     */
    void needsClientsCatalog() {
        if (isUsersStoredCode() && !caller.ofShardedRow() && !caller.trustsText()) {
            found.add(Trait.AUTHORITATIVE_VALUES);
        }
    }

    /** Follows a statement, or an expression that names no column. Any other syntax is followed by its names. */
    void syntax(Node node, List<Integer> parameterTypes) {
        switch (node) {
            case Statement statement ->
                code(null, code -> code.statement(statement, parameterTypes), () -> List.of(node), Map.of(), false);
            case Expression expression ->
                code(null, code -> code.expression(expression), () -> List.of(node), Map.of(), false);
            default -> byName(() -> List.of(node));
        }
    }

    /** Follows the names in code that is not bound. It counts as unreadable if it does not parse. */
    void byName(Supplier<List<? extends Node>> parse) {
        try {
            new SyntaxReach(this).read(parse.get());
        } catch (SqlSyntaxException malformed) {
            found.add(Trait.UNREADABLE);
        }
    }

    /** Queues SQL that stands in a string. */
    void later(String text, Supplier<List<? extends Node>> parse) {
        once(text, 0, () -> byName(parse));
    }

    /** Queues an expression from the catalog, to be followed by its names. */
    void expression(String sql) {
        later(sql, () -> List.of(Parser.parseExpression(sql)));
    }

    /**
     * Tells whether the rows of a table with this key lie on the shard that runs the code, and notes what that asks of the shard.
     *
     * @param key where each of its columns comes from; empty if that is not known
     */
    boolean usesByKey(Relation table, List<KeyOrigin> key) {
        if (key.isEmpty() || !caller.provesKeys()) {
            return false;
        }
        TablePlacement placement = placements.of(table);
        List<KeyTerm> terms =
                key.stream().flatMap(part -> part.terms().stream()).toList();
        if (terms.stream().noneMatch(KeyTerm.OfRow.class::isInstance)) {
            if (found.choosesShard()
                    && key.stream().noneMatch(part -> part.terms().isEmpty())) {
                found.use(new KeyedFootprint.Use(
                        table, key.stream().map(KeyOrigin::values).toList()));
            }
            return found.choosesShard() || terms.isEmpty();
        }
        boolean ownRow = IntStream.range(0, key.size())
                .allMatch(part -> key.get(part).terms().stream()
                        .allMatch(term -> term instanceof KeyTerm.OfRow row
                                && row.part() == part
                                && placements.of(row.table()).colocatedWith(placement)));
        if (ownRow && terms.stream().anyMatch(term -> term instanceof KeyTerm.OfRow row && row.former())) {
            found.add(Trait.FORMER_KEY);
        }
        return ownRow;
    }

    /** Whether the code runs once, and not for each copy of a reference table's row. */
    boolean runsOnOneShard() {
        return caller.ofShardedRow() || found.choosesShard();
    }

    /** Returns the relations that a name may mean. */
    List<Relation> relations(QualifiedName name) {
        Stream<Relation> all = schemas(name).flatMap(schema -> catalog().relation(schema, name.name()).stream());
        return (caller.path() == null ? all : all.limit(1)).toList();
    }

    Stream<String> schemas(QualifiedName name) {
        if (name.schema() != null) {
            return Stream.of(name.schema());
        }
        List<String> path = caller.path();
        return path != null
                ? path.stream()
                : catalog().userObjects().schemas().stream().map(PgSchema::name);
    }

    Reach asOwner() {
        return with(caller.asOwner());
    }

    Reach handlingErrors() {
        return with(caller.handlingErrors());
    }

    Reach provingNoKeys() {
        return with(caller.provingNoKeys());
    }

    Reach withPath(@Nullable List<String> newPath) {
        return with(caller.withPath(newPath));
    }

    Reach with(Caller newCaller) {
        return new Reach(placements, binder, memo, newCaller, found);
    }

    /**
     * Follows code as bound trees, or by its names where the search path is not known.
     *
     * @param key what the bound code is remembered by, or null for a client's own text
     */
    void code(
            @Nullable Object key,
            Function<CodeBinder, BoundCode> bind,
            Supplier<List<? extends Node>> parse,
            Map<List<String>, KeyOrigin> inputs,
            boolean isCondition) {
        List<String> path = caller.path();
        if (path == null) {
            byName(parse);
            return;
        }
        Supplier<BoundCode> bound = () -> bind.apply(new CodeBinder(new Binder(catalog(), path, binder.role())));
        try {
            BoundReach.read(
                    this,
                    key == null ? bound.get() : memo.get(List.of(key, path), BoundCode.class, bound),
                    inputs,
                    isCondition);
        } catch (SqlSyntaxException malformed) {
            found.add(Trait.UNREADABLE);
        }
    }

    /** Follows an expression from the catalog, which is remembered by its text and by what it belongs to. */
    void stored(
            String sql,
            Object owner,
            BiFunction<CodeBinder, Expression, BoundCode> bind,
            Map<List<String>, KeyOrigin> inputs,
            boolean isCondition) {
        with(caller.trustingText())
                .inStoredText()
                .code(
                        List.of(sql, owner),
                        code -> bind.apply(code, Parser.parseExpression(sql)),
                        () -> List.of(Parser.parseExpression(sql)),
                        inputs,
                        isCondition);
    }

    /**
     * Stored text qualifies every name outside {@code pg_catalog}, so the path that its functions need does it no harm
     * once that schema is first.
     */
    Reach inStoredText() {
        List<String> path = caller.path();
        if (path == null || path.indexOf(PgSchema.CATALOG) == 0) {
            return with(caller);
        }
        return withPath(Stream.concat(Stream.of(PgSchema.CATALOG), path.stream())
                .distinct()
                .toList());
    }

    void once(Object step, int oid, Runnable action) {
        found.once(List.of(step, oid, caller, inOwnText), action);
    }
}
