package dev.neki.planner.read;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bind.RowSamples;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.planner.route.Selectors;
import dev.neki.topology.Placement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Refuses a statement on several shards that would show a value which each shard has for itself. */
public record ShardLocalValues(PlanContext context) {
    /** Postgres's settings that only tune or label the work. */
    private static final Pattern CHANGES_NO_RESULT =
            Pattern.compile("\\w*work_mem|enable_\\w+|\\w+_cost|jit\\w*|max_parallel\\w+|application_name");

    /** The types whose values are read and printed alike under all settings. */
    private static final Set<Integer> PLAIN_TYPES = Set.of(
            Oid.BOOL,
            Oid.INT2,
            Oid.INT4,
            Oid.INT8,
            Oid.NUMERIC,
            Oid.TEXT,
            Oid.VARCHAR,
            Oid.BPCHAR,
            Oid.NAME,
            Oid.UUID,
            Oid.JSON,
            Oid.JSONB);

    private static final Set<Integer> TRANSACTION_COLUMNS = Set.of(-2, -4);
    /** The methods for which the shards' samples together are one of the table: by a share of the rows, or by time. */
    private static final Pattern SAMPLES_ADD_UP = Pattern.compile(
            "(?i)\\s*TABLESAMPLE\\s+((pg_catalog\\.)?\"?(system|bernoulli)\"?|(\\S+\\.)?system_time)\\s*\\(.*");

    /** Returns the plan. One that the parameters may send to a single shard is refused only when they do not. */
    public Plan checked(Plan plan) {
        if (!(plan instanceof RoutePlan routed)) {
            check(false);
            return plan;
        }
        ShardSelector shards = routed.route().shards();
        if (Selectors.isStatic(shards) && routed.fallback() == null) {
            check(shards.select(Arguments.NONE).size() == 1);
            return plan;
        }
        check(true);
        try {
            check(false);
            return plan;
        } catch (RefusalException refusal) {
            return new RoutePlan(routed.route(), StagedWrite.refusing(refusal, plan.effects()), plan.effects());
        }
    }

    private void check(boolean oneShard) {
        Rel root = context.root();
        List<Rel.Scan> away = Trees.scans(root).stream().filter(this::isAway).toList();
        if (away.isEmpty()) {
            return;
        }

        away.forEach(this::checkSample);
        if (away.stream()
                .flatMap(scan -> scan.columns().stream())
                .anyMatch(column -> TRANSACTION_COLUMNS.contains(column.number()))) {
            checkTransactionIds(root, oneShard);
        }
        if (!oneShard) {
            checkSettings(root);
        }
    }

    private boolean isAway(Rel.Scan scan) {
        return !placement(scan)
                .shards()
                .equals(List.of(context.placements().topology().authoritativeShard()));
    }

    private Placement placement(Rel.Scan scan) {
        return context.placements()
                .of(context.catalog().relation(scan.table().oid()))
                .placement();
    }

    private void checkSample(Rel.Scan scan) {
        Template sample = scan.sample();
        if (sample != null
                && placement(scan) instanceof Placement.Sharded sharded
                && sharded.shards().size() > 1
                && !RowSamples.isLimited(sample)
                && !SAMPLES_ADD_UP.matcher(sample.fragments().getFirst()).matches()) {
            throw new RefusalException(
                    "each shard of \"" + scan.table().name() + "\" would take a whole sample by this method",
                    "Sample with SYSTEM, BERNOULLI or SYSTEM_TIME, or with SYSTEM_ROWS and a count that is not volatile.");
        }
    }

    /** A row's {@code xmin} still tells its versions apart, as optimistic locking needs. */
    private static void checkTransactionIds(Rel root, boolean oneShard) {
        boolean asksServer = Trees.any(
                root,
                node -> node instanceof Scalar.Call call
                        && call.function().isBuiltIn()
                        && call.function()
                                .name()
                                .matches("txid_.*|pg_current_(xact_id.*|snapshot)|pg_xact_.*|pg_visible_in_snapshot"));
        boolean compares = !oneShard
                && (Trees.nodes(root).stream().anyMatch(ShardLocalValues::groupsByTransaction)
                        || Trees.any(
                                root,
                                node -> node instanceof Scalar.Operation test
                                        && test.operands().stream()
                                                .allMatch(operand -> hasTransactionId(operand)
                                                        || (operand instanceof Subquery
                                                                && operand.type()
                                                                                .oid()
                                                                        == Oid.XID))));
        if (asksServer || compares) {
            throw new RefusalException(
                    "xmin and xmax cannot be compared across shards, because each numbers its transactions itself",
                    "Store pg_current_xact_id() in a column of the table, and compare that.");
        }
    }

    private static boolean groupsByTransaction(Rel rel) {
        return (rel instanceof Rel.Aggregate
                        || rel instanceof Rel.Distinct
                        || rel instanceof Rel.Window
                        || rel instanceof Rel.Sort)
                && rel.scalars().stream()
                        .anyMatch(scalar ->
                                hasTransactionId(scalar) && !Scalars.any(scalar, ShardLocalValues::testsOneRow));
    }

    private static boolean testsOneRow(Scalar node) {
        return node instanceof Scalar.Operation test
                && test.operands().stream().anyMatch(ShardLocalValues::hasTransactionId);
    }

    private static boolean hasTransactionId(Scalar scalar) {
        return Scalars.any(scalar, node -> node instanceof Column && node.type().oid() == Oid.XID);
    }

    /** A setting that changes in mid-statement reaches the other shards only when the statement has ended. */
    private void checkSettings(Rel root) {
        for (Rel setter : Trees.nodes(root)) {
            for (Scalar.Call call : calls(setter, function -> function.is("set_config"))) {
                String name = settingOf(call);
                if (Trees.nodes(root).stream()
                        .anyMatch(reader -> !precedes(reader, setter, call) && reads(reader, name))) {
                    throw changesSetting();
                }
            }
            for (Scalar.Call call : calls(setter, function -> !function.isBuiltIn() && function.oid() != 0)) {
                Footprint code = context.workspace()
                        .footprints()
                        .of(context.catalog().function(call.function().oid()));
                if (Trees.nodes(root).stream()
                        .anyMatch(reader -> !precedes(reader, setter, call)
                                && (code.settings().stream().anyMatch(name -> asksShards(reader, name))
                                        || (code.has(Footprint.Trait.SETTINGS) && callsExtension(reader))))) {
                    throw changesSetting();
                }
            }
        }
    }

    /** Whether a statement computes or returns anything that may depend on a setting which it does not name. */
    private static boolean dependsOnSettings(Rel root) {
        return root.outputs().stream().anyMatch(ShardLocalValues::dependsOnSettings)
                || Trees.nodes(root).stream()
                        .anyMatch(rel -> rel instanceof Modification
                                || rel.scalars().stream().anyMatch(ShardLocalValues::dependsOnSettings));
    }

    private static boolean dependsOnSettings(Scalar scalar) {
        boolean onlySets = scalar instanceof Scalar.Call call && call.function().is("set_config");
        Scalar withoutOperands = scalar.map(operand -> Scalar.Constant.of(null, operand.type()));
        return !PLAIN_TYPES.contains(scalar.type().oid())
                || (!onlySets && Scalars.volatility(withoutOperands) != Volatility.IMMUTABLE)
                || scalar.children().stream().anyMatch(ShardLocalValues::dependsOnSettings);
    }

    private boolean isBoundByPolicies(Rel.Scan scan) {
        return context.catalog()
                .isBoundByPolicies(
                        context.options().role(),
                        context.catalog().relation(scan.table().oid()));
    }

    private static RefusalException changesSetting() {
        return new RefusalException(
                "a statement on several shards cannot read a setting that it changes itself",
                "Change the setting in a statement of its own, in the same transaction.");
    }

    /** Whether a select list is the reader itself, or has the reader's last row before it makes a call. */
    private static boolean precedes(Rel reader, Rel setter, Scalar.Call call) {
        if (!(setter instanceof Rel.Project project)) {
            return false;
        }
        List<Rel> earlier = new ArrayList<>(List.of(setter));
        Trees.walk(call, earlier::add, scalar -> {});
        if (project.input() instanceof Rel.Aggregate all && all.keys().isEmpty()) {
            earlier.addAll(Trees.nodes(all));
        }
        return earlier.contains(reader);
    }

    private boolean asksShards(Rel rel, @Nullable String name) {
        return Trees.scans(rel).stream().anyMatch(this::isAway)
                && calls(rel, function -> function.is("current_setting")).stream()
                        .map(ShardLocalValues::settingOf)
                        .anyMatch(read -> name == null || read == null || read.equals(name));
    }

    /** Takes null for a name that is not known. */
    private boolean reads(Rel rel, @Nullable String name) {
        boolean onlyByName = name != null
                && (name.contains(".") || CHANGES_NO_RESULT.matcher(name).matches());
        if (rel instanceof Rel.Scan scan) {
            return isAway(scan) && (isBoundByPolicies(scan) || (!onlyByName && dependsOnSettings(context.root())));
        }
        boolean runsUsersCode = rel instanceof Modification
                || rel.scalars().stream()
                        .anyMatch(scalar -> Scalars.any(
                                scalar,
                                node -> Scalars.functions(node).stream().anyMatch(function -> !function.isBuiltIn())));
        return asksShards(rel, name)
                || callsExtension(rel)
                || (runsUsersCode && (name == null || isNamedByStoredCode(name)))
                || (rel instanceof Modification write && reads(write.target(), name));
    }

    /** A function in C may read settings of its own, as pg_trgm's operators do. */
    private boolean callsExtension(Rel rel) {
        return Trees.scans(rel).stream().anyMatch(this::isAway)
                && rel.scalars().stream()
                        .anyMatch(scalar -> Scalars.any(
                                scalar,
                                node -> Scalars.functions(node).stream()
                                        .anyMatch(function ->
                                                function.volatility() != Volatility.IMMUTABLE && isInC(function))));
    }

    private boolean isInC(FunctionRef function) {
        return context.catalog()
                .findFunction(function.oid())
                .filter(found -> !found.isBuiltIn() && found.language().equals("c"))
                .isPresent();
    }

    private boolean isNamedByStoredCode(String name) {
        Stream<String> defaults = context.catalog().userObjects().relations().stream()
                .flatMap(table -> table.columns().stream())
                .flatMap(column -> Stream.ofNullable(column.defaultSql()));
        return Stream.concat(
                        defaults,
                        context.catalog().userObjects().functions().stream().map(PgFunction::body))
                .anyMatch(code -> code.toLowerCase(Locale.ROOT).contains(name));
    }

    private static List<Scalar.Call> calls(Rel rel, Predicate<FunctionRef> function) {
        List<Scalar.Call> found = new ArrayList<>();
        rel.scalars().forEach(scalar -> collect(scalar, function, found));
        return found;
    }

    private static void collect(Scalar scalar, Predicate<FunctionRef> function, List<Scalar.Call> found) {
        if (scalar instanceof Scalar.Call call && function.test(call.function())) {
            found.add(call);
        }
        scalar.children().forEach(child -> collect(child, function, found));
    }

    private static @Nullable String settingOf(Scalar.Call call) {
        return call.arguments().getFirst() instanceof Scalar.Constant name && name.text() != null
                ? name.text().toLowerCase(Locale.ROOT)
                : null;
    }
}
