package dev.neki.server.engine.schema;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.graph.Traverser;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.ReachedCode;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An upper bound on the objects that some plans rely on. Tables are followed by OID. Functions, types, views and sequences count
 * if their names occur in the statements, or in a definition that counts.
 */
final class UsedObjects {
    private static final Splitter WORDS = Splitter.on(CharMatcher.forPredicate(Character::isLetterOrDigit)
                    .or(CharMatcher.anyOf("_$"))
                    .negate())
            .omitEmptyStrings();

    private final Catalog catalog;
    private final Set<Relation> relations = new HashSet<>();
    private final Set<Integer> withDependents = new HashSet<>();
    private final Set<Integer> functions = new HashSet<>();
    private final Set<Integer> types = new HashSet<>();
    private final Set<String> words = new HashSet<>();
    private boolean computesNames;

    /**
     * Takes the tables that the plans read or write, themselves or through views, functions and triggers, and the statements that
     * are still running.
     */
    UsedObjects(Schema schema, Set<TableName> tables, Collection<Statement> statements) {
        this.catalog = schema.catalog();
        List<Relation> named = new ArrayList<>();
        tables.forEach(table -> catalog.relation(table.schema(), table.name()).ifPresent(named::add));
        for (Statement statement : statements) {
            ReachedCode code = ReachedCode.of(statement, schema.placements());
            named.addAll(code.footprint().reads());
            named.addAll(code.footprint().writes());
            computesNames |= code.footprint().has(Footprint.Trait.UNREADABLE)
                    || code.footprint().has(Footprint.Trait.COMPUTED_SQL);
            addText(statement.toSql());
            code.views().forEach(this::addText);
            code.routines().forEach(this::addFunction);
        }
        Traverser.forGraph(this::dependents).breadthFirst(named).forEach(this::addTable);
        relations.forEach(this::addDefinition);
    }

    private void addTable(Relation table) {
        withDependents.add(table.oid());
        relations.add(table);
        table.foreignKeys().forEach(key -> relations.add(catalog.relation(key.referenced())));
    }

    /** Returns a table's parents and children, and the tables that the actions of foreign keys may reach from it. */
    private List<Relation> dependents(Relation table) {
        Stream<Integer> others = Stream.concat(
                table.parents().stream(), catalog.foreignKeysTo(table).stream().map(ForeignKey::relation));
        return Stream.concat(catalog.children(table).stream(), others.map(catalog::relation))
                .toList();
    }

    private void addDefinition(Relation table) {
        for (Attribute column : table.columns()) {
            addType(column.type());
            addText(column.defaultSql());
        }
        table.checks().forEach(check -> addText(check.conditionSql()));
        table.rules().forEach(rule -> addText(rule.sql()));
        table.triggers().forEach(trigger -> addFunction(catalog.function(trigger.function())));
        for (Policy policy : table.policies()) {
            addText(policy.usingSql());
            addText(policy.checkSql());
        }
        for (Index index : table.indexes()) {
            addText(index.predicateSql());
            index.keys().forEach(key -> addText(key.expressionSql()));
        }
    }

    private void addFunction(PgFunction function) {
        if (!function.isBuiltIn() && functions.add(function.oid())) {
            addType(function.result());
            function.argumentTypes().forEach(this::addType);
            function.parameters().forEach(parameter -> addType(parameter.type()));
            addText(function.defaultsSql());
            addText(function.body());
        }
    }

    private void addType(int oid) {
        if (!Catalog.isBuiltInOid(oid) && types.add(oid)) {
            catalog.partsOf(oid).forEach(this::addType);
            addText(catalog.type(oid).defaultSql());
            catalog.type(oid).checks().forEach(this::addText);
        }
    }

    private void addText(@Nullable String sql) {
        if (sql != null) {
            WORDS.split(sql.toLowerCase(Locale.ROOT)).forEach(words::add);
        }
    }

    Set<Relation> relations() {
        return relations;
    }

    /** Whether the plans would use a table that inherits from the one with this OID, or refers to it. */
    boolean reachesDependentsOf(int oid) {
        return withDependents.contains(oid);
    }

    /** Whether a table of this name, in any schema, may be one that the plans name. */
    boolean hasRelationNamed(String name) {
        return relations.stream().anyMatch(relation -> relation.name().equals(name)) || occurs(name);
    }

    boolean has(PgFunction function) {
        return functions.contains(function.oid()) || mayName(function.name());
    }

    /** Whether the plans may use a type with one of these OIDs, or one that is made of such a type. */
    boolean hasAnyType(Set<Integer> oids) {
        return !oids.isEmpty()
                && catalog.userObjects().types().stream()
                        .filter(type -> types.contains(type.oid()) || mayName(type.name()))
                        .anyMatch(type -> holds(type.oid(), oids));
    }

    private boolean holds(int type, Set<Integer> parts) {
        return parts.contains(type) || catalog.partsOf(type).anyMatch(part -> holds(part, parts));
    }

    /** Whether the plans may refer to an object of this name that is not a table. */
    boolean mayName(String name) {
        return computesNames || occurs(name);
    }

    private boolean occurs(String name) {
        return WORDS.splitToStream(name.toLowerCase(Locale.ROOT)).allMatch(words::contains);
    }
}
