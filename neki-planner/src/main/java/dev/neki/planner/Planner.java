package dev.neki.planner;

import dev.neki.eval.expression.Expr;
import dev.neki.parser.Parser;
import dev.neki.parser.QueryShape;
import dev.neki.parser.SourceStatement;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.check.StatementChecker;
import dev.neki.planner.check.UtilityStatements;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.ProcedureCall;
import dev.neki.planner.plan.RecordField;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.write.CopyPlan;
import dev.neki.planner.read.EffectFinder;
import dev.neki.planner.read.ForeignRules;
import dev.neki.planner.read.WholeStatement;
import dev.neki.planner.route.KeyedShards;
import dev.neki.planner.route.RouterCalls;
import dev.neki.planner.template.StatementTemplate;
import dev.neki.planner.translate.Translator;
import dev.neki.planner.typing.TypeRules;
import dev.neki.planner.write.CopyPlanner;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Plans statements for one database of a cluster. It does no I/O, and is thread-safe.
 *
 * <pre>{@code
 * Planner.of(Catalog.fromDdl(ddl), Topology.fromJson(json)).plan(sql).explain();
 * }</pre>
 *
 * Planning throws {@link BindException} for a statement that Postgres would reject, and {@link RefusalException} for one
 * whose result the router cannot match. It does not find every error: the shards report the rest.
 *
 * <p>An application needs {@link #plan(String)} and {@link #shards(String, Object...)}. The methods that take a parsed statement are the
 * steps of a router, which leaves it to a shard to report a mistake where one can.
 */
public final class Planner {
    private final Placements placements;

    private Planner(Placements placements) {
        this.placements = placements;
    }

    /** Returns a planner for the catalog's database. */
    public static Planner of(Catalog catalog, Topology topology) {
        return new Planner(new Placements(catalog, topology));
    }

    /** Plans one statement for a new session of the role {@code postgres}. */
    public Plan plan(String sql) {
        return plan(sql, PlanOptions.DEFAULT);
    }

    /** Parses, {@linkplain #check checks} and plans one statement. */
    public Plan plan(String sql, PlanOptions options) {
        SourceStatement only = only(sql);
        check(only.statement(), options);
        return planChecked(only, options);
    }

    /** Does as {@link #shards(String, PlanOptions, List)}, for a new session of the role {@code postgres}. */
    public List<ShardId> shards(String sql, @Nullable Object... values) {
        return shards(sql, PlanOptions.DEFAULT, Arrays.asList(values));
    }

    /**
     * Returns the shards on which a statement may read or write its rows, sorted. Where that depends on the data, as for an
     * INSERT from a SELECT, all that it could need are given. Checking keys that span shards, and drawing from sequences, do not count.
     *
     * @param values one for each parameter: null, a {@code byte[]}, an array or a collection, or an object whose {@code toString} Postgres reads
     */
    public List<ShardId> shards(String sql, PlanOptions options, List<? extends @Nullable Object> values) {
        SourceStatement only = only(sql);
        List<Integer> types = check(only.statement(), options);
        Arguments arguments = ParameterValues.of(only.statement(), values);
        KeyedShards keys = new KeyedShards(placements, footprints(options));
        return new PlanShards(placements.topology(), arguments, () -> keys.used(only.statement(), types))
                .of(planChecked(only, options.withParameterTypes(types)));
    }

    /** The router answers for sizes and sessions itself, from all shards, before it plans the rest of a statement. */
    private Plan planChecked(SourceStatement only, PlanOptions options) {
        try {
            return plan(only.statement(), only.text(), options);
        } catch (RefusalException refusal) {
            if (Trees.findAll(only.statement(), FunctionCall.class).stream()
                    .anyMatch(call -> Footprints.isAnsweredByRouter(call.name().name()))) {
                return new UtilityPlanner(this, placements, options).plan(only.statement(), null);
            }
            throw refusal;
        }
    }

    /**
     * Throws {@link BindException} for a statement whose names, types or literals Postgres would reject. Planning a statement that is already
     * parsed does not look for such errors where one shard can report them.
     *
     * @return the OIDs of the parameters' types, with 0 where one is not known
     */
    public List<Integer> check(Statement statement, PlanOptions options) {
        return new StatementChecker(binder(options), options.searchPath()).check(statement, options.parameterTypes());
    }

    private static SourceStatement only(String sql) {
        List<SourceStatement> statements = Parser.split(sql, true);
        if (statements.size() != 1) {
            throw new BindException(
                    BindException.SYNTAX_ERROR, "a plan is for one statement, and this text has " + statements.size());
        }
        return statements.getFirst();
    }

    /**
     * Plans a statement that is already parsed.
     *
     * @param text the statement as the client wrote it, which the shards get where nothing has to change
     */
    public Plan plan(Statement statement, String text, PlanOptions options) {
        return UtilityStatements.isOne(statement)
                ? new UtilityPlanner(this, placements, options).plan(statement)
                : new DmlPlanner(placements, footprints(options), binder(options), options).plan(statement, text);
    }

    /**
     * Finds the shard that can run a DO block or a CALL by itself, because it has every shard key that the code uses. The selector
     * is right only for the arguments for which it picks one shard.
     */
    public Optional<ShardSelector> shardOf(Statement statement, PlanOptions options) {
        return new KeyedShards(placements, footprints(options)).of(statement, options.parameterTypes());
    }

    /** Returns what the code of a DO block or a CALL may do, if a shard runs it. */
    public Effects effectsOfCode(Statement statement, PlanOptions options) {
        Footprints footprints = footprints(options);
        return new EffectFinder(placements, footprints)
                .hidden(footprints.ofSyntax(statement, options.parameterTypes()));
    }

    /**
     * Translates a SELECT of one expression for the evaluator, if that gives exactly Postgres's value for any parameters. It never
     * does for an expression that reads the time, or that Postgres rejects.
     */
    public Optional<Expr> translate(Select select, PlanOptions options) {
        Rel root;
        try {
            root = binder(options).bind(select, options.parameterTypes()).root();
        } catch (BindException unbound) {
            return Optional.empty();
        }
        return root instanceof Rel.Project project
                        && project.input().equals(Rel.Values.ONE_ROW)
                        && project.assignments().size() == 1
                        && !RouterCalls.readsClock(root)
                ? new Translator(placements.catalog()).find(project.scalars().getFirst(), column -> 0)
                : Optional.empty();
    }

    /**
     * Returns, for each column of a statement's result, its fields if it is an anonymous record that shows them. For a statement that
     * cannot be bound it returns no columns.
     */
    public List<List<RecordField>> recordFields(Statement statement, PlanOptions options) {
        if (UtilityStatements.isOne(statement)) {
            return List.of();
        }
        try {
            return binder(options).recordFields(statement, options.parameterTypes());
        } catch (BindException unbound) {
            return List.of();
        }
    }

    /** Finds the procedure that a CALL means, and matches the arguments with its parameters. */
    public ProcedureCall resolve(Call call, PlanOptions options) {
        return binder(options).procedure(call.procedure(), options.parameterTypes());
    }

    /**
     * Returns the statement with parameters in place of the literals that allow it, so that texts which differ only in
     * those can share a plan; nothing if there are none.
     *
     * @param shape that of the text that the statement was parsed from
     */
    public Optional<StatementTemplate> template(Statement statement, QueryShape shape, PlanOptions options) {
        if (!(statement instanceof Query || statement instanceof Modification)) {
            return Optional.empty();
        }
        try {
            return StatementTemplate.of(statement, binder(options).bind(statement, List.of()), shape);
        } catch (BindException unbound) {
            return Optional.empty();
        }
    }

    /** Returns the plan that sends a statement as it is to one shard, which answers from its own rows alone. */
    public Plan direct(Statement statement, String text, PlanOptions options, ShardId shard) {
        Footprints footprints = footprints(options);
        Effects effects = new WholeStatement(
                        statement, options.parameterTypes(), placements, footprints, searchPath(options))
                .effects()
                .and(new Effects(footprints.ofSyntax(statement).mayWrite(), false, false, Set.of()));
        return new RoutePlan(Route.verbatim(text, ShardSelector.of(shard)), effects);
    }

    /**
     * Plans a COPY FROM that does not {@linkplain #copiesByInsert need an INSERT}. It is refused where an INSERT of the same rows would be.
     *
     * @param columns the columns of the client's data, in order
     * @param marksDefaults whether the statement has the DEFAULT option
     */
    public CopyPlan planCopy(
            Relation table,
            List<Attribute> columns,
            boolean marksDefaults,
            @Nullable Expression where,
            PlanOptions options) {
        checkWritable(table);
        return new CopyPlanner(placements, options, table).plan(columns, marksDefaults, where);
    }

    /** Whether a COPY FROM into a table must run as an INSERT, because only that can do what its triggers or its condition need. */
    public boolean copiesByInsert(Relation table, @Nullable Expression where, PlanOptions options) {
        return new CopyPlanner(placements, options, table).needsInsert(where);
    }

    /** Throws {@link RefusalException} for a relation that no statement can write: a foreign table of a connector. */
    public static void checkWritable(Relation table) {
        ForeignRules.refuseWrite(table);
    }

    /** Whether Postgres converts a value between the types with these OIDs in an assignment, with no explicit cast. */
    public boolean isAssignable(int sourceType, int targetType) {
        return new TypeRules(placements.catalog()).converts(sourceType, targetType, PgCast.Context.ASSIGNMENT);
    }

    private List<String> searchPath(PlanOptions options) {
        return placements.catalog().searchPath(options.searchPath(), options.role());
    }

    private Binder binder(PlanOptions options) {
        return new Binder(placements.catalog(), searchPath(options), options.role());
    }

    private Footprints footprints(PlanOptions options) {
        return new Footprints(placements, searchPath(options), options.role());
    }
}
