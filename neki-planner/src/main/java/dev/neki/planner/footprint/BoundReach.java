package dev.neki.planner.footprint;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.clock.NowLiteral;
import dev.neki.planner.code.BoundCode;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.typing.KeyEqualities;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Finds what one piece of bound code uses, and by which shard keys it uses each table. */
final class BoundReach {
    private static final Map<Column, KeyOrigin> NONE = Map.of();

    private final Reach reach;
    private final Catalog catalog;
    private final ValueOrigins origins;
    private final Set<Integer> lockedScans;

    private BoundReach(Reach reach, ValueOrigins origins, Set<Integer> lockedScans) {
        this.reach = reach;
        this.catalog = reach.catalog();
        this.origins = origins;
        this.lockedScans = lockedScans;
    }

    /** Where an expression stands. */
    private enum Use {
        /** Its value counts, and it is evaluated only for rows that have passed the conditions below it. */
        VALUE,
        /** It is a condition, or one of its ANDs and ORs, so that NULL counts as false. */
        CONDITION,
        /** It is inside a condition. Postgres may evaluate it for rows that another condition drops. */
        IN_CONDITION
    }

    /**
     * Adds what the code does to the footprint.
     *
     * @param inputs where those of {@link BoundCode#inputs} come from of which that is known
     * @param isCondition whether the code is one condition, such as a policy
     */
    static void read(Reach caller, BoundCode code, Map<List<String>, KeyOrigin> inputs, boolean isCondition) {
        Reach reach = code.features().contains(BoundCode.Feature.HANDLES_ERRORS) ? caller.handlingErrors() : caller;
        for (BoundCode.Feature feature : code.features()) {
            switch (feature) {
                case ENDS_TRANSACTION -> reach.found().add(Trait.ENDS_TRANSACTION);
                case READS_ROUTER_TIME -> reach.found().add(Trait.ROUTER_CLOCK);
                case READS_ROUTER_STATEMENT_TIME -> reach.found().add(Trait.ROUTER_STATEMENT_CLOCK);
                case RAISES_NOTICES -> reach.found().noteNotice();
                case HANDLES_ERRORS -> {}
            }
        }
        BoundReach bound = new BoundReach(
                reach,
                new ValueOrigins(reach.catalog(), code, inputs, reach.found().choosesShard()),
                new HashSet<>());
        code.statements().forEach(statement -> bound.rows(new RowOrigins.Input(statement, NONE, NONE), Use.VALUE));
        code.expressions()
                .forEach(expression -> bound.value(expression, NONE, isCondition ? Use.CONDITION : Use.VALUE));
        SyntaxReach syntax = new SyntaxReach(reach);
        syntax.read(code.unbound());
        code.commands().forEach(syntax::dynamic);
    }

    private void rows(RowOrigins.Input node, Use around) {
        Rel rel = node.rows();
        if (rel instanceof Modification write) {
            write(write, node.outer());
            return;
        }
        if (rel instanceof Rel.ViewScan view
                && reach.isRoutersObject(catalog.relation(view.view().oid()).schema())) {
            reach.tables().read(catalog.relation(view.view().oid()), false);
            return;
        }
        RowOrigins.Analysis analysis = origins.rows().analyze(node);
        switch (rel) {
            case Rel.Scan scan -> {
                Relation table = catalog.relation(scan.table().oid());
                boolean byKey = reach.usesByKey(table, key(scan, analysis.facts()));
                reach.tables().read(table, byKey);
                if (lockedScans.contains(scan.id())) {
                    reach.tables().write(table, Set.of(), byKey);
                }
            }
            case Rel.Lock lock -> lock.targets().forEach(target -> lockedScans.add(target.scan()));
            case Rel.ViewScan view
            when lockedScans.contains(view.id()) ->
                Trees.scans(view.definition()).forEach(scan -> lockedScans.add(scan.id()));
            default -> {}
        }
        Callee.of(rel).forEach(reach.routines()::follow);
        BoundReach inner = rel instanceof Rel.ViewScan ? new BoundReach(reach.asOwner(), origins, lockedScans) : this;
        analysis.inputs().forEach(input -> inner.rows(input, around));
        // What a leaf's own rows are restricted to says nothing about the expressions that make those rows.
        Map<Column, KeyOrigin> facts = rel.inputs().isEmpty() ? node.outer() : analysis.facts();
        Use use = rel instanceof Rel.Filter || rel instanceof Rel.Join ? Use.CONDITION : around;
        rel.scalars().forEach(scalar -> value(scalar, facts, use));
    }

    private void value(Scalar value, Map<Column, KeyOrigin> facts, Use use) {
        Use inner = use == Use.VALUE ? Use.VALUE : Use.IN_CONDITION;
        for (Callee callee : Callee.of(value)) {
            if (value instanceof Scalar.Call call && callee instanceof Callee.Resolved resolved) {
                call(catalog.function(resolved.function()), call, use == Use.VALUE ? facts : NONE);
            } else {
                reach.routines().follow(callee);
            }
        }
        switch (value) {
            case Scalar.Call call
            when call.function().is("set_config") ->
                reach.routines()
                        .setConfig(call.arguments().getFirst() instanceof Scalar.Constant name ? name.text() : null);
            case Scalar.Call call
            when call.function().is("current_setting")
                    && call.arguments().getFirst() instanceof Scalar.Constant name
                    && "transaction_isolation".equalsIgnoreCase(name.text()) ->
                reach.found().noteSeesIsolation();
            case Scalar.Call call
            when call.function().is("current_setting") ->
                reach.routines()
                        .currentSetting(
                                call.arguments().getFirst() instanceof Scalar.Constant name ? name.text() : null);
            case Scalar.Constant constant
            when constant.text() != null && readsNow(constant.type(), constant.text()) -> reach.add(Trait.CLOCK);
            case Scalar.Cast cast when mayReadNow(cast) -> reach.add(Trait.CLOCK);
            case Subquery subquery ->
                rows(new RowOrigins.Input(subquery.query(), facts, searched(subquery, facts, use)), inner);
            default -> {}
        }
        // A variable already holds its shard's own OID.
        if (!(value instanceof Scalar.Parameter) && OidConversions.isConversion(value, catalog)) {
            reach.needsClientsCatalog();
        }
        for (Scalar child : value.children()) {
            value(child, facts, value instanceof Scalar.And || value instanceof Scalar.Or ? use : inner);
        }
    }

    private boolean mayReadNow(Scalar.Cast cast) {
        SqlType source = cast.value().type();
        return NowLiteral.holdsTime(cast.type().oid(), catalog)
                && cast.function() == null
                && source.isInferred()
                && catalog.baseType(source.oid()).category() == 'S'
                && (cast.value() instanceof Scalar.Constant constant
                        ? constant.text() != null && readsNow(cast.type(), constant.text())
                        : !reach.caller().trustsText());
    }

    private boolean readsNow(SqlType type, String text) {
        return NowLiteral.matches(type.oid(), text) || NowLiteral.mayBeInside(type.oid(), text, catalog);
    }

    /** In {@code key IN (SELECT key FROM t)} the rows of other keys matter only if a NULL on either side can. */
    private Map<Column, KeyOrigin> searched(Subquery subquery, Map<Column, KeyOrigin> facts, Use use) {
        if (!(subquery instanceof Subquery.Quantified test) || !origins.rows().isSearch(test)) {
            return NONE;
        }
        KeyOrigin sought = origins.of(test.values().getFirst(), facts);
        Column column = test.columns().getFirst();
        return sought != null && (use == Use.CONDITION || (isNeverNull(sought) && isNeverNull(column, test.query())))
                ? Map.of(column, sought.equalValue())
                : NONE;
    }

    private boolean isNeverNull(KeyOrigin origin) {
        return !origin.mayBeNull()
                && origin.terms().stream()
                        .allMatch(term -> term instanceof KeyTerm.OfRow row
                                && reach.placements()
                                        .of(row.table())
                                        .key()
                                        .get(row.part())
                                        .column()
                                        .notNull());
    }

    private boolean isNeverNull(Column column, Rel rel) {
        return switch (rel) {
            case Rel.Scan scan ->
                scan.outputs().contains(column)
                        && catalog.relation(scan.table().oid())
                                .column(column.name())
                                .filter(Attribute::notNull)
                                .isPresent();
            case Rel.Filter filter -> isNeverNull(column, filter.input());
            case Rel.Project project -> {
                Column source =
                        new KeyEqualities(catalog).column(project.values().getOrDefault(column, column));
                yield source != null && isNeverNull(source, project.input());
            }
            default -> false;
        };
    }

    private void call(PgFunction function, Scalar.Call call, Map<Column, KeyOrigin> facts) {
        Map<List<String>, KeyOrigin> inputs = new HashMap<>();
        List<String> names = call.notation().names();
        int positional = call.arguments().size() - names.size();
        int single = function.argumentTypes().size()
                - (function.variadic() != 0 && !call.notation().variadic() ? 1 : 0);
        for (int index = 0; index < call.arguments().size() && !function.isBuiltIn(); index++) {
            int input = index < positional ? index : function.inputNames().indexOf(names.get(index - positional));
            KeyOrigin origin = input < single ? origins.of(call.arguments().get(index), facts) : null;
            if (origin != null) {
                inputs.put(List.of("$" + (input + 1)), origin);
            }
        }
        // All text in the body takes the collation of the call, which can change what is equal and what a key computes
        // to.
        boolean collates = call.arguments().stream()
                .map(argument -> argument.type().collation())
                .anyMatch(collation -> collation != 0
                        && (!catalog.collation(collation).deterministic()
                                || (reach.found().choosesShard() && collation != SqlType.DEFAULT_COLLATION)));
        (collates ? reach.provingNoKeys() : reach).routines().function(function, null, inputs);
    }

    private void write(Modification write, Map<Column, KeyOrigin> outer) {
        Rel.Scan target = write.target();
        Relation table = catalog.relation(target.table().oid());
        Rel source =
                write.inputs().isEmpty() ? Rel.Values.ONE_ROW : write.inputs().getFirst();
        Scalar condition = switch (write) {
            case Modification.Insert insert -> Scalar.TRUE;
            case Modification.Update update -> update.condition();
            case Modification.Delete delete -> delete.condition();
            case Modification.Merge merge -> merge.condition();
        };
        // A MERGE also acts on the rows that its condition does not match.
        RowOrigins.Input joined = new RowOrigins.Input(
                new Rel.Join(
                        write instanceof Modification.Merge ? Rel.Join.Kind.LEFT : Rel.Join.Kind.INNER,
                        source,
                        target,
                        condition),
                outer,
                NONE);
        RowOrigins.Analysis analysis = origins.rows().analyze(joined);
        rows(analysis.inputs().getFirst(), Use.VALUE);

        TableWrite change = new TableWrite(reach, table, write);
        boolean byKey = change.staysOnShard(
                key(target, analysis.inputs().getLast().restrictions()), value -> origins.of(value, analysis.facts()));
        change.noteKeysAcrossShards();
        reach.tables().read(table, byKey);
        reach.tables().write(table, TableWrite.events(write), byKey);
        change.defaulted().forEach(reach.tables()::defaultOf);

        // RETURNING and ON CONFLICT see other versions of the row than the condition does.
        Set<Scalar> late = new HashSet<>();
        write.returning().values().forEach(each -> late.add(each.value()));
        for (Scalar scalar : write.scalars()) {
            boolean seesOld = write instanceof Modification.Update || write instanceof Modification.Delete;
            value(
                    scalar,
                    seesOld && !late.contains(scalar) && write.returning().view() == null ? analysis.facts() : outer,
                    scalar.equals(condition) ? Use.IN_CONDITION : Use.VALUE);
        }
    }

    /** Returns where each column of a scan's shard key comes from, or nothing unless that is known of all. */
    private List<KeyOrigin> key(Rel.Scan scan, Map<Column, KeyOrigin> facts) {
        List<TablePlacement.KeyColumn> key = reach.placements()
                .ofHierarchy(catalog.relation(scan.table().oid()))
                .key();
        List<KeyOrigin> parts = key.stream()
                .flatMap(part -> scan.columns().stream()
                        .filter(each -> each.number() == part.column().number()))
                .flatMap(each -> Stream.ofNullable(facts.get(each.column())))
                .toList();
        return parts.size() == key.size() ? parts : List.of();
    }
}
