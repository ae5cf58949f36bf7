package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that has one form for many kinds of object. */
public sealed interface ObjectStatement extends DdlStatement {
    ObjectKind kind();

    /** DROP of anything but a database, role, tablespace or user mapping. */
    record Drop(ObjectKind kind, boolean concurrently, boolean ifExists, List<ObjectName> objects, boolean cascade)
            implements ObjectStatement {
        public Drop {
            objects = List.copyOf(objects);
        }

        public Drop withKind(ObjectKind replacement) {
            return new Drop(replacement, concurrently, ifExists, objects, cascade);
        }

        public Drop withConcurrently(boolean replacement) {
            return new Drop(kind, replacement, ifExists, objects, cascade);
        }

        public Drop withIfExists(boolean replacement) {
            return new Drop(kind, concurrently, replacement, objects, cascade);
        }

        public Drop withObjects(List<ObjectName> replacement) {
            return new Drop(kind, concurrently, ifExists, replacement, cascade);
        }

        public Drop withCascade(boolean replacement) {
            return new Drop(kind, concurrently, ifExists, objects, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("DROP")
                    .keyword(kind)
                    .keywordIf(concurrently, "CONCURRENTLY")
                    .keywordIf(ifExists, "IF EXISTS")
                    .list(objects)
                    .keywordIf(cascade, "CASCADE");
        }
    }

    /** {@code ALTER kind object RENAME TO newName}. */
    record Rename(ObjectKind kind, boolean ifExists, ObjectName object, String newName) implements ObjectStatement {

        public Rename withKind(ObjectKind replacement) {
            return new Rename(replacement, ifExists, object, newName);
        }

        public Rename withIfExists(boolean replacement) {
            return new Rename(kind, replacement, object, newName);
        }

        public Rename withObject(ObjectName replacement) {
            return new Rename(kind, ifExists, replacement, newName);
        }

        public Rename withNewName(String replacement) {
            return new Rename(kind, ifExists, object, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            alter(out, kind, ifExists, object).identifier("RENAME TO", newName);
        }
    }

    /** {@code ALTER kind object RENAME part name TO newName}. */
    record RenamePart(
            ObjectKind kind,
            boolean ifExists,
            ObjectName object,
            Part part,
            String name,
            String newName,
            boolean cascade)
            implements ObjectStatement {

        /** What is renamed. */
        public enum Part {
            COLUMN,
            CONSTRAINT,
            ATTRIBUTE
        }

        public RenamePart withKind(ObjectKind replacement) {
            return new RenamePart(replacement, ifExists, object, part, name, newName, cascade);
        }

        public RenamePart withIfExists(boolean replacement) {
            return new RenamePart(kind, replacement, object, part, name, newName, cascade);
        }

        public RenamePart withObject(ObjectName replacement) {
            return new RenamePart(kind, ifExists, replacement, part, name, newName, cascade);
        }

        public RenamePart withPart(Part replacement) {
            return new RenamePart(kind, ifExists, object, replacement, name, newName, cascade);
        }

        public RenamePart withName(String replacement) {
            return new RenamePart(kind, ifExists, object, part, replacement, newName, cascade);
        }

        public RenamePart withNewName(String replacement) {
            return new RenamePart(kind, ifExists, object, part, name, replacement, cascade);
        }

        public RenamePart withCascade(boolean replacement) {
            return new RenamePart(kind, ifExists, object, part, name, newName, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            alter(out, kind, ifExists, object)
                    .keyword("RENAME")
                    .keyword(part)
                    .identifier(name)
                    .identifier("TO", newName)
                    .keywordIf(cascade, "CASCADE");
        }
    }

    /** {@code ALTER kind object SET SCHEMA schema}. */
    record SetSchema(ObjectKind kind, boolean ifExists, ObjectName object, String schema) implements ObjectStatement {

        public SetSchema withKind(ObjectKind replacement) {
            return new SetSchema(replacement, ifExists, object, schema);
        }

        public SetSchema withIfExists(boolean replacement) {
            return new SetSchema(kind, replacement, object, schema);
        }

        public SetSchema withObject(ObjectName replacement) {
            return new SetSchema(kind, ifExists, replacement, schema);
        }

        public SetSchema withSchema(String replacement) {
            return new SetSchema(kind, ifExists, object, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            alter(out, kind, ifExists, object).identifier("SET SCHEMA", schema);
        }
    }

    /** {@code ALTER kind object OWNER TO owner}. For a relation that is an action of {@link AlterTable}. */
    record SetOwner(ObjectKind kind, ObjectName object, RoleSpec owner) implements ObjectStatement {

        @Override
        public void print(SqlWriter out) {
            alter(out, kind, false, object).node("OWNER TO", owner);
        }
    }

    /** {@code ALTER kind object [NO] DEPENDS ON EXTENSION extension}. */
    record DependOnExtension(ObjectKind kind, ObjectName object, boolean depends, String extension)
            implements ObjectStatement {

        public DependOnExtension withKind(ObjectKind replacement) {
            return new DependOnExtension(replacement, object, depends, extension);
        }

        public DependOnExtension withObject(ObjectName replacement) {
            return new DependOnExtension(kind, replacement, depends, extension);
        }

        public DependOnExtension withDepends(boolean replacement) {
            return new DependOnExtension(kind, object, replacement, extension);
        }

        public DependOnExtension withExtension(String replacement) {
            return new DependOnExtension(kind, object, depends, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            alter(out, kind, false, object).keywordIf(!depends, "NO").identifier("DEPENDS ON EXTENSION", extension);
        }
    }

    /** ALTER with a list of definitions, for an operator, type, tablespace, publication or subscription. */
    record SetDefinitions(ObjectKind kind, ObjectName object, boolean reset, List<Definition> definitions)
            implements ObjectStatement {
        public SetDefinitions {
            definitions = List.copyOf(definitions);
        }

        public SetDefinitions withKind(ObjectKind replacement) {
            return new SetDefinitions(replacement, object, reset, definitions);
        }

        public SetDefinitions withObject(ObjectName replacement) {
            return new SetDefinitions(kind, replacement, reset, definitions);
        }

        public SetDefinitions withReset(boolean replacement) {
            return new SetDefinitions(kind, object, replacement, definitions);
        }

        public SetDefinitions withDefinitions(List<Definition> replacement) {
            return new SetDefinitions(kind, object, reset, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            alter(out, kind, false, object).keyword(reset ? "RESET" : "SET").group(definitions);
        }
    }

    /** CREATE by a list of definitions: an operator, base type, collation or text search object. A shell type has none. */
    record Define(ObjectKind kind, boolean ifNotExists, QualifiedName name, List<Definition> definitions)
            implements ObjectStatement {
        public Define {
            definitions = List.copyOf(definitions);
        }

        public Define withKind(ObjectKind replacement) {
            return new Define(replacement, ifNotExists, name, definitions);
        }

        public Define withIfNotExists(boolean replacement) {
            return new Define(kind, replacement, name, definitions);
        }

        public Define withName(QualifiedName replacement) {
            return new Define(kind, ifNotExists, replacement, definitions);
        }

        public Define withDefinitions(List<Definition> replacement) {
            return new Define(kind, ifNotExists, name, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE").keyword(kind).keywordIf(ifNotExists, "IF NOT EXISTS");
            Clauses.group(kind == ObjectKind.OPERATOR ? out.operatorName(name) : out.name(name), definitions);
        }
    }

    /** {@code COMMENT ON kind object IS text}. */
    record Comment(
            ObjectKind kind, ObjectName object, @Nullable String text) implements ObjectStatement {

        @Override
        public void print(SqlWriter out) {
            Clauses.stringOrNull(
                    out.keyword("COMMENT ON").keyword(kind).node(object).keyword("IS"), text);
        }
    }

    /** {@code SECURITY LABEL FOR provider ON kind object IS label}. */
    record SecurityLabel(
            @Nullable String provider,
            ObjectKind kind,
            ObjectName object,
            @Nullable String label) implements ObjectStatement {

        public SecurityLabel withProvider(@Nullable String replacement) {
            return new SecurityLabel(replacement, kind, object, label);
        }

        public SecurityLabel withKind(ObjectKind replacement) {
            return new SecurityLabel(provider, replacement, object, label);
        }

        public SecurityLabel withObject(ObjectName replacement) {
            return new SecurityLabel(provider, kind, replacement, label);
        }

        public SecurityLabel withLabel(@Nullable String replacement) {
            return new SecurityLabel(provider, kind, object, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.string(out.keyword("SECURITY LABEL"), "FOR", provider);
            Clauses.stringOrNull(out.keyword("ON").keyword(kind).node(object).keyword("IS"), label);
        }
    }

    private static SqlWriter alter(SqlWriter out, ObjectKind kind, boolean ifExists, ObjectName object) {
        return out.keyword("ALTER")
                .keyword(kind)
                .keywordIf(ifExists, "IF EXISTS")
                .node(object);
    }
}
