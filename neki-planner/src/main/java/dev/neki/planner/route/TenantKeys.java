package dev.neki.planner.route;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.plpgsql.Step;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.PlanOptions;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Finds shard keys that come from the session: a custom setting, as in {@code tenant = current_setting('app.tenant')::int}, in a
 * condition or in a row security policy. The shards still evaluate the condition. The router only computes the same value, to ask
 * no other shard.
 */
public final class TenantKeys {
    private static final Pattern CUSTOM_NAME = Pattern.compile("(?!__neki\\.)[a-z_][a-z0-9_]*(\\.[a-z_][a-z0-9_]*)+");

    private final Catalog catalog;
    private final PlanOptions options;
    private final Ids ids;
    private final Rel statement;

    /** Makes one for a statement as it was bound. */
    public TenantKeys(Catalog catalog, PlanOptions options, Ids ids, Rel statement) {
        this.catalog = catalog;
        this.options = options;
        this.ids = ids;
        this.statement = statement;
    }

    /**
     * Returns an expression with a parameter for each custom setting that it reads, also inside functions of one expression and subqueries
     * without a FROM. The parameters are numbered from -1 downwards.
     *
     * @param names gets the settings' names, in that order
     */
    Scalar withSettings(Scalar value, List<String> names) {
        boolean callsOwnFunction = Scalars.any(
                        value,
                        part -> part instanceof Scalar.Call call
                                && !call.function().isBuiltIn())
                || Scalars.hasSubquery(value);
        if (!callsOwnFunction && !Scalars.any(value, part -> settingOf(part).isPresent())) {
            return value;
        }
        Scalar inlined = callsOwnFunction
                ? Trees.rewrite(
                        binder().inline(value, ids, function -> !function.returnsSet()),
                        part -> returnedBy(part).orElse(part))
                : value;
        Scalar plain = Trees.rewrite(
                inlined,
                part -> settingOf(part)
                        .map(name -> {
                            names.add(name);
                            return (Scalar) new Scalar.Parameter(-names.size(), SqlType.TEXT);
                        })
                        .orElseGet(() -> withoutSelect(part)));
        return names.isEmpty() ? value : plain;
    }

    /** Returns a subquery for the call of a PL/pgSQL function without arguments whose first statement is a RETURN. */
    private Optional<Scalar> returnedBy(Scalar scalar) {
        if (!(scalar instanceof Scalar.Call call)
                || call.function().oid() == 0
                || call.function().isBuiltIn()) {
            return Optional.empty();
        }
        PgFunction function = catalog.function(call.function().oid());
        if (!function.language().equals("plpgsql")
                || !function.parameters().isEmpty()
                || function.returnsSet()
                || function.securityDefiner()
                || !function.config().isEmpty()) {
            return Optional.empty();
        }
        try {
            Step.Block block = Plpgsql.parse(function.body()).block();
            if (!block.declarations().isEmpty()
                    || block.steps().isEmpty()
                    || !(block.steps().getFirst() instanceof Step.Return result)
                    || result.value() == null) {
                return Optional.empty();
            }
            BoundStatement select = binder().bind(
                            Select.of(List.of(new SelectItem(result.value().expression(), null)), List.of(), null),
                            List.of());
            Column value = select.outputs().getFirst();
            return select.parameters().isEmpty()
                            && value.type().oid() == call.type().oid()
                    ? Optional.of(new Subquery.Single(select.root(), value))
                    : Optional.empty();
        } catch (BindException | SqlSyntaxException leftToPostgres) {
            return Optional.empty();
        }
    }

    private static Optional<String> settingOf(Scalar scalar) {
        if (!(scalar instanceof Scalar.Call call)
                || !call.function().is("current_setting")
                || !call.arguments().stream()
                        .allMatch(each -> each instanceof Scalar.Constant constant && constant.text() != null)) {
            return Optional.empty();
        }
        // Postgres folds only ASCII letters in the name.
        return Optional.ofNullable(((Scalar.Constant) call.arguments().getFirst()).text())
                .filter(name -> name.chars().allMatch(character -> character < 128))
                .map(name -> name.toLowerCase(Locale.ROOT))
                .filter(CUSTOM_NAME.asMatchPredicate());
    }

    /** Returns {@code x} for {@code (SELECT x)}. */
    private static Scalar withoutSelect(Scalar scalar) {
        if (!(scalar instanceof Subquery.Single single)) {
            return scalar;
        }
        Scalar value = single.column();
        Rel rows = single.query();
        while (rows instanceof Rel.Project project && !project.returnsSet()) {
            value = Trees.substitute(value, project.values());
            rows = project.input();
        }
        return rows.equals(Rel.Values.ONE_ROW) ? value : scalar;
    }

    /**
     * Returns the condition that the role's policies put on the rows of a scan that the statement reads. It is TRUE for the target of
     * a write, whose rows other policies choose, and for the scans that planning adds.
     */
    Scalar policyOfRead(Rel.Scan scan) {
        return isBound(scan)
                        && Trees.nodes(statement).stream()
                                .anyMatch(node -> node instanceof Rel.Scan own && own.id() == scan.id())
                ? policy(scan, Policy.Command.SELECT)
                : Scalar.TRUE;
    }

    /** Returns the condition that the role's policies for a command put on the existing rows of a scan. */
    public Scalar policy(Rel.Scan scan, Policy.Command command) {
        try {
            return isBound(scan) ? binder().policy(scan, command, ids) : Scalar.TRUE;
        } catch (BindException leftToPostgres) {
            return Scalar.TRUE;
        }
    }

    private boolean isBound(Rel.Scan scan) {
        return scan.table().reader() == null
                && catalog.isBoundByPolicies(
                        options.role(), catalog.relation(scan.table().oid()));
    }

    private Binder binder() {
        return new Binder(catalog, catalog.searchPath(options.searchPath(), options.role()), options.role());
    }
}
