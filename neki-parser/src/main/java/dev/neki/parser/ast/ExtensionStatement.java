package dev.neki.parser.ast;

import java.util.List;

/** A statement about an extension or an access method. */
public sealed interface ExtensionStatement extends DdlStatement {
    /** CREATE EXTENSION, with the options {@code schema}, {@code version} and {@code cascade}. */
    record CreateExtension(boolean ifNotExists, String name, List<Option> options) implements ExtensionStatement {
        public CreateExtension {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE EXTENSION")
                    .keywordIf(ifNotExists, "IF NOT EXISTS")
                    .identifier(name);
            for (Option option : options) {
                if (option.name().equals("schema")) {
                    out.identifier("SCHEMA", option.text());
                } else {
                    out.node(option);
                }
            }
        }
    }

    /** {@code ALTER EXTENSION name UPDATE [TO version]}. The grammar admits several versions. */
    record UpdateExtension(String name, List<String> versions) implements ExtensionStatement {
        public UpdateExtension {
            versions = List.copyOf(versions);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER EXTENSION", name).keyword("UPDATE");
            versions.forEach(version -> out.keyword("TO").string(version));
        }
    }

    /** {@code ALTER EXTENSION name ADD | DROP kind object}. */
    record AlterExtensionMember(String name, boolean add, ObjectKind kind, ObjectName object)
            implements ExtensionStatement {

        public AlterExtensionMember withName(String replacement) {
            return new AlterExtensionMember(replacement, add, kind, object);
        }

        public AlterExtensionMember withAdd(boolean replacement) {
            return new AlterExtensionMember(name, replacement, kind, object);
        }

        public AlterExtensionMember withKind(ObjectKind replacement) {
            return new AlterExtensionMember(name, add, replacement, object);
        }

        public AlterExtensionMember withObject(ObjectName replacement) {
            return new AlterExtensionMember(name, add, kind, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER EXTENSION", name)
                    .keyword(add ? "ADD" : "DROP")
                    .keyword(kind)
                    .node(object);
        }
    }

    /** {@code CREATE ACCESS METHOD name TYPE INDEX | TABLE HANDLER handler}. */
    record CreateAccessMethod(String name, ObjectKind kind, QualifiedName handler) implements ExtensionStatement {

        @Override
        public void print(SqlWriter out) {
            out.identifier("CREATE ACCESS METHOD", name)
                    .keyword("TYPE")
                    .keyword(kind)
                    .keyword("HANDLER")
                    .name(handler);
        }
    }
}
