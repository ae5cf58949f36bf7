package dev.neki.planner.bind;

import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Conversions;
import dev.neki.planner.typing.FunctionResolver;
import dev.neki.planner.typing.OperatorResolver;
import dev.neki.planner.typing.TypeRules;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The state of binding one statement, or one view's or function's text inside it. */
final class Binding {
    /** How deeply expressions, joins, queries and views may nest, all counted together. */
    static final int MAX_DEPTH = 400;

    /** The path under which the catalog's stored SQL is written. */
    static final List<String> STORED_PATH = List.of(PgSchema.CATALOG, PgSchema.TEMPORARY);

    private final Binder binder;
    private final Ids ids;
    private final Parameters parameters;
    private final TypeRules rules;
    private final Conversions conversions;
    private final Shared shared;
    private final boolean original;
    private final @Nullable String owner;

    /** What a statement shares with the texts that are expanded into it. */
    private static final class Shared {
        final Map<Column, List<RowShapes.Field>> recordShapes = new HashMap<>();
        final List<Relation> expandedViews = new ArrayList<>();
        int depth;

        @Nullable
        Set<Relation> read;

        @Nullable
        Variables variables;
    }

    Binding(Binder binder, Ids ids, List<Integer> parameterTypes) {
        this(binder, ids, parameterTypes, new Shared(), true, null);
    }

    /** Makes the binding for a statement or an expression in stored code. */
    Binding(Binder binder, Ids ids, Variables variables) {
        this(binder, ids, List.of());
        shared.variables = variables;
    }

    private Binding(
            Binder binder,
            Ids ids,
            List<Integer> parameterTypes,
            Shared shared,
            boolean original,
            @Nullable String owner) {
        this.binder = binder;
        this.ids = ids;
        this.rules = new TypeRules(binder.catalog());
        this.parameters = new Parameters(rules, parameterTypes);
        this.conversions = new Conversions(rules, parameters::infer);
        this.shared = shared;
        this.original = original;
        this.owner = owner;
    }

    /** Returns the binding for text from the catalog. */
    Binding forStoredText(List<String> searchPath) {
        return new Binding(new Binder(catalog(), searchPath, role()), ids, List.of(), shared, false, owner);
    }

    /** Returns the binding for stored text whose tables are read with the rights of this role. */
    Binding ownedBy(String newOwner) {
        return new Binding(binder, ids, List.of(), shared, false, newOwner);
    }

    /** Returns the role of {@link #ownedBy}, or null in text that has the statement's own rights. */
    @Nullable
    String owner() {
        return owner;
    }

    /** Returns the variables of the code that is being bound. The texts that are expanded into it do not see them. */
    @Nullable
    Variables variables() {
        return original ? shared.variables : null;
    }

    /** Whether this binds stored code for analysis, or text that is expanded into it. */
    boolean isInCode() {
        return shared.variables != null;
    }

    /** Returns what stands for a call of {@code now()} or its kin that is wrapped to read the router's time. */
    Scalar routerTime(Scalar clock) {
        return shared.variables == null ? clock : shared.variables.routerTime(clock);
    }

    /** Does the same for the wrapped operand of a cast, which stands for itself. Only text needs the time. */
    Scalar withRouterTime(Scalar operand) {
        SqlType type = operand.type();
        if (shared.variables != null
                && (!type.isInferred() || catalog().baseType(type.oid()).category() == 'S')) {
            shared.variables.routerTime(Scalar.Constant.of(null, type));
        }
        return operand;
    }

    Catalog catalog() {
        return binder.catalog();
    }

    List<String> searchPath() {
        return binder.searchPath();
    }

    String role() {
        return binder.role();
    }

    Ids ids() {
        return ids;
    }

    Parameters parameters() {
        return parameters;
    }

    TypeRules rules() {
        return rules;
    }

    Conversions conversions() {
        return conversions;
    }

    FunctionResolver functions() {
        return new FunctionResolver(rules, conversions, searchPath());
    }

    OperatorResolver operators() {
        return new OperatorResolver(rules, conversions, searchPath());
    }

    /** Returns the fields of those columns of type {@code record} whose fields are known. */
    Map<Column, List<RowShapes.Field>> recordShapes() {
        return shared.recordShapes;
    }

    /** Binds for analysis from now on: the relations named in FROM are added to a set, and a write stays on the view that it names. */
    void analyzeInto(Set<Relation> read) {
        shared.read = read;
    }

    boolean isAnalysis() {
        return shared.read != null;
    }

    void noteRead(Relation relation) {
        if (shared.read != null) {
            shared.read.add(relation);
        }
    }

    List<Relation> expandedViews() {
        return shared.expandedViews;
    }

    /** Tells whether the text being bound is the client's, in which literals have positions. */
    boolean isOriginal() {
        return original;
    }

    <T> T deeper(Supplier<T> step) {
        if (++shared.depth > MAX_DEPTH) {
            throw new BindException(
                    BindException.TOO_COMPLEX, "the statement nests more than " + MAX_DEPTH + " levels deep");
        }
        try {
            return step.get();
        } finally {
            shared.depth--;
        }
    }

    /** Returns the schema that qualifies a name, or nothing. */
    String schemaOf(QualifiedName name) {
        List<String> parts = name.parts();
        if (parts.size() > 3) {
            throw new BindException(BindException.SYNTAX_ERROR, "improper qualified name: " + name.toSql());
        }
        if (parts.size() == 3 && !parts.getFirst().equals(catalog().database().name())) {
            throw new BindException(
                    BindException.NOT_SUPPORTED, "cross-database references are not implemented: " + name.toSql());
        }
        return parts.size() == 1 ? "" : parts.get(parts.size() - 2);
    }

    /** Returns the schemas in which to look for a name. */
    List<String> schemasFor(QualifiedName name) {
        String schema = schemaOf(name);
        return schema.isEmpty() ? searchPath() : List.of(schema);
    }

    Relation relation(QualifiedName name) {
        return catalog()
                .relation(schemasFor(name), name.name())
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_TABLE,
                        "relation \"" + String.join(".", name.parts()) + "\" does not exist"));
    }
}
