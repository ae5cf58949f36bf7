package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about an enum, composite or range type, a domain or a cast. Base types are {@link ObjectStatement.Define}d. */
public sealed interface TypeStatement extends DdlStatement {
    /** {@code CREATE TYPE name AS ENUM (labels)}. */
    record CreateEnum(QualifiedName name, List<String> labels) implements TypeStatement {
        public CreateEnum {
            labels = List.copyOf(labels);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE TYPE")
                    .name(name)
                    .keyword("AS ENUM")
                    .open()
                    .each(labels, out::string)
                    .close();
        }
    }

    /** {@code CREATE TYPE name AS (attributes)}. */
    record CreateComposite(QualifiedName name, List<ColumnDefinition> attributes) implements TypeStatement {
        public CreateComposite {
            attributes = List.copyOf(attributes);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE TYPE").name(name).keyword("AS").group(attributes);
        }
    }

    /** {@code CREATE TYPE name AS RANGE (definitions)}. */
    record CreateRange(QualifiedName name, List<Definition> definitions) implements TypeStatement {
        public CreateRange {
            definitions = List.copyOf(definitions);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE TYPE").name(name).keyword("AS RANGE").group(definitions);
        }
    }

    /** {@code ALTER TYPE name ADD VALUE label [BEFORE | AFTER neighbor]}. */
    record AddEnumLabel(
            QualifiedName name,
            boolean ifNotExists,
            String label,
            boolean before,
            @Nullable String neighbor) implements TypeStatement {

        public AddEnumLabel withName(QualifiedName replacement) {
            return new AddEnumLabel(replacement, ifNotExists, label, before, neighbor);
        }

        public AddEnumLabel withIfNotExists(boolean replacement) {
            return new AddEnumLabel(name, replacement, label, before, neighbor);
        }

        public AddEnumLabel withLabel(String replacement) {
            return new AddEnumLabel(name, ifNotExists, replacement, before, neighbor);
        }

        public AddEnumLabel withBefore(boolean replacement) {
            return new AddEnumLabel(name, ifNotExists, label, replacement, neighbor);
        }

        public AddEnumLabel withNeighbor(@Nullable String replacement) {
            return new AddEnumLabel(name, ifNotExists, label, before, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.string(
                    out.keyword("ALTER TYPE")
                            .name(name)
                            .keyword("ADD VALUE")
                            .keywordIf(ifNotExists, "IF NOT EXISTS")
                            .string(label),
                    before ? "BEFORE" : "AFTER",
                    neighbor);
        }
    }

    /** {@code ALTER TYPE name RENAME VALUE label TO newLabel}. */
    record RenameEnumLabel(QualifiedName name, String label, String newLabel) implements TypeStatement {

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALTER TYPE")
                    .name(name)
                    .keyword("RENAME VALUE")
                    .string(label)
                    .keyword("TO")
                    .string(newLabel);
        }
    }

    /** {@code ALTER TYPE name changes}. */
    record AlterComposite(QualifiedName name, List<AttributeChange> changes) implements TypeStatement {
        public AlterComposite {
            changes = List.copyOf(changes);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALTER TYPE").name(name).list(changes);
        }
    }

    /** {@code CREATE DOMAIN name AS type constraints}. */
    record CreateDomain(
            QualifiedName name, TypeName type, @Nullable QualifiedName collation, List<Constraint> constraints)
            implements TypeStatement {
        public CreateDomain {
            constraints = List.copyOf(constraints);
        }

        public CreateDomain withName(QualifiedName replacement) {
            return new CreateDomain(replacement, type, collation, constraints);
        }

        public CreateDomain withType(TypeName replacement) {
            return new CreateDomain(name, replacement, collation, constraints);
        }

        public CreateDomain withCollation(@Nullable QualifiedName replacement) {
            return new CreateDomain(name, type, replacement, constraints);
        }

        public CreateDomain withConstraints(List<Constraint> replacement) {
            return new CreateDomain(name, type, collation, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.name(out.keyword("CREATE DOMAIN").name(name).node("AS", type), "COLLATE", collation);
            out.sequence(constraints);
        }
    }

    /** ALTER DOMAIN that sets or drops its default or NOT NULL. */
    record AlterDomain(QualifiedName name, ColumnChange change) implements TypeStatement {

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALTER DOMAIN").name(name).node(change);
        }
    }

    /** ALTER DOMAIN that adds, drops or validates a constraint. */
    record AlterDomainConstraint(QualifiedName name, TableAction action) implements TypeStatement {

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALTER DOMAIN").name(name).node(action);
        }
    }

    /** CREATE CAST. With no function it goes through text if {@code inOut}, and otherwise keeps the bytes. */
    record CreateCast(
            ObjectName.Conversion types,
            ObjectName.@Nullable Routine function,
            boolean inOut,
            @Nullable CastContext context)
            implements TypeStatement {

        public CreateCast withTypes(ObjectName.Conversion replacement) {
            return new CreateCast(replacement, function, inOut, context);
        }

        public CreateCast withFunction(ObjectName.@Nullable Routine replacement) {
            return new CreateCast(types, replacement, inOut, context);
        }

        public CreateCast withInOut(boolean replacement) {
            return new CreateCast(types, function, replacement, context);
        }

        public CreateCast withContext(@Nullable CastContext replacement) {
            return new CreateCast(types, function, inOut, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.node("CREATE CAST", types)
                    .node("WITH FUNCTION", function)
                    .keywordIf(function == null, inOut ? "WITH INOUT" : "WITHOUT FUNCTION")
                    .keyword(context);
        }
    }

    /** Where a cast applies unasked. */
    enum CastContext {
        AS_IMPLICIT,
        AS_ASSIGNMENT
    }

    /** A change of a composite type. */
    sealed interface AttributeChange extends Node {}

    /** {@code ADD ATTRIBUTE attribute}. */
    record AddAttribute(ColumnDefinition attribute, boolean cascade) implements AttributeChange {

        @Override
        public void print(SqlWriter out) {
            out.node("ADD ATTRIBUTE", attribute).keywordIf(cascade, "CASCADE");
        }
    }

    /** {@code DROP ATTRIBUTE name}. */
    record DropAttribute(boolean ifExists, String name, boolean cascade) implements AttributeChange {

        @Override
        public void print(SqlWriter out) {
            out.keyword("DROP ATTRIBUTE")
                    .keywordIf(ifExists, "IF EXISTS")
                    .identifier(name)
                    .keywordIf(cascade, "CASCADE");
        }
    }

    /** {@code ALTER ATTRIBUTE name TYPE type}. */
    record AlterAttribute(
            String name, TypeName type, @Nullable QualifiedName collation, boolean cascade) implements AttributeChange {

        public AlterAttribute withName(String replacement) {
            return new AlterAttribute(replacement, type, collation, cascade);
        }

        public AlterAttribute withType(TypeName replacement) {
            return new AlterAttribute(name, replacement, collation, cascade);
        }

        public AlterAttribute withCollation(@Nullable QualifiedName replacement) {
            return new AlterAttribute(name, type, replacement, cascade);
        }

        public AlterAttribute withCascade(boolean replacement) {
            return new AlterAttribute(name, type, collation, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.name(out.identifier("ALTER ATTRIBUTE", name).node("TYPE", type), "COLLATE", collation);
            out.keywordIf(cascade, "CASCADE");
        }
    }
}
