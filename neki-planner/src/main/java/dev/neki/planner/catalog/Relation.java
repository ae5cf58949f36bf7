package dev.neki.planner.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table, view, sequence or composite type.
 *
 * @param rowType the composite type of its rows
 * @param columns in order, without dropped and system columns
 * @param options {@code reloptions}, each as {@code name=value}
 * @param grants empty while the owner alone has privileges, by default
 * @param parents the table that it is a partition of, or those that it inherits from
 * @param rules those that rewrite writes to it, by name
 * @param viewSql the query of a user's view or materialized view; null for the system's views
 * @param ofExtension whether it is a logged table that is a member of an extension
 */
public record Relation(
        int oid,
        String schema,
        String name,
        Kind kind,
        String owner,
        int rowType,
        List<Attribute> columns,
        List<Index> indexes,
        List<ForeignKey> foreignKeys,
        List<Check> checks,
        List<Trigger> triggers,
        boolean rowSecurity,
        boolean forceRowSecurity,
        List<Policy> policies,
        List<String> options,
        List<Grant> grants,
        boolean partition,
        List<Integer> parents,
        List<Rule> rules,
        @Nullable String viewSql,
        @Nullable Sequence sequence,
        boolean ofExtension) {
    public Relation {
        columns = List.copyOf(columns);
        indexes = List.copyOf(indexes);
        foreignKeys = List.copyOf(foreignKeys);
        checks = List.copyOf(checks);
        triggers = List.copyOf(triggers);
        policies = List.copyOf(policies);
        options = List.copyOf(options);
        grants = List.copyOf(grants);
        parents = List.copyOf(parents);
        rules = List.copyOf(rules);
    }

    /** The values of {@code relkind}, without indexes and TOAST tables. */
    public enum Kind {
        @JsonProperty("r")
        TABLE,
        @JsonProperty("p")
        PARTITIONED_TABLE,
        @JsonProperty("v")
        VIEW,
        @JsonProperty("m")
        MATERIALIZED_VIEW,
        @JsonProperty("f")
        FOREIGN_TABLE,
        /** A foreign table of a wrapper {@code neki_*}, which only the router can read. This is no {@code relkind}. */
        @JsonProperty("x")
        CONNECTOR_TABLE,
        @JsonProperty("S")
        SEQUENCE,
        @JsonProperty("c")
        COMPOSITE_TYPE
    }

    /**
     * A privilege, such as {@code SELECT}, held by a role or, with a null grantee, by PUBLIC. One on a single column is
     * written as {@code UPDATE (column)}.
     */
    public record Grant(@Nullable String grantee, String privilege) {
        boolean isOnColumn() {
            return privilege.endsWith(")");
        }
    }

    /** A CHECK constraint. */
    public record Check(String name, String conditionSql) {}

    /** The parameters of a sequence. */
    public record Sequence(int type, long start, long increment, long min, long max, long cache, boolean cycle) {}

    public Optional<Attribute> column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equals(columnName))
                .findFirst();
    }

    public Optional<Index> primaryKey() {
        return indexes.stream().filter(Index::primary).findFirst();
    }

    /** Returns the valid unique indexes, the primary key among them. */
    public List<Index> uniqueIndexes() {
        return indexes.stream().filter(index -> index.unique() && index.valid()).toList();
    }

    /** Returns the value of a storage or view option, such as {@code check_option}. */
    public Optional<String> option(String optionName) {
        String prefix = optionName + "=";
        return options.stream()
                .filter(option -> option.startsWith(prefix))
                .map(option -> option.substring(prefix.length()))
                .findFirst();
    }

    /** Whether a Boolean option, such as {@code security_barrier} or {@code security_invoker}, is on. */
    public boolean hasOption(String optionName) {
        // Postgres stores the value as it was typed: any prefix of "true" or "yes", "on", or "1".
        return option(optionName)
                .map(value -> value.toLowerCase(Locale.ROOT).matches("[ty1].*|on"))
                .orElse(false);
    }

    public boolean hasRules() {
        return !rules.isEmpty();
    }

    /** Returns the rules for one kind of statement, in the order in which they fire. */
    public List<Rule> rules(Rule.Event event) {
        return rules.stream().filter(rule -> rule.event() == event).toList();
    }

    public boolean isTable() {
        return kind == Kind.TABLE || kind == Kind.PARTITIONED_TABLE;
    }

    public boolean isTemporary() {
        return schema.equals(PgSchema.TEMPORARY);
    }

    /** Whether it ships with Postgres, in {@code pg_catalog} or {@code information_schema}. */
    public boolean isSystem() {
        return Catalog.isBuiltInOid(oid);
    }

    /** Whether it is the same in every part. {@link #equals} compares only the OIDs. */
    public boolean hasDefinitionOf(Relation other) {
        return Arrays.stream(Relation.class.getRecordComponents())
                .allMatch(part -> Objects.equals(valueOf(part), other.valueOf(part)));
    }

    /**
     * Returns the columns that name schemas, if this is one of Postgres's views of a database's objects from which the router
     * leaves its own out.
     */
    public List<String> schemaColumns() {
        return isSystem() && (schema.equals("information_schema") || name.equals("pg_publication_tables"))
                ? columns.stream()
                        .map(Attribute::name)
                        .filter(column -> column.matches(".*_schema|schema_?name"))
                        .toList()
                : List.of();
    }

    private @Nullable Object valueOf(RecordComponent part) {
        try {
            return part.getAccessor().invoke(this);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError(impossible.getMessage(), impossible);
        }
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Relation that && oid == that.oid;
    }

    @Override
    public int hashCode() {
        return oid;
    }

    @Override
    public String toString() {
        return schema + "." + name;
    }
}
