package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code XMLTABLE(rowPath PASSING document COLUMNS ...)}. */
public record XmlTable(
        boolean lateral,
        List<Namespace> namespaces,
        Expression rowPath,
        Expression document,
        List<Column> columns,
        @Nullable Alias alias,
        Position position)
        implements FromItem {
    public XmlTable {
        namespaces = List.copyOf(namespaces);
        columns = List.copyOf(columns);
    }

    public XmlTable(
            boolean lateral,
            List<Namespace> namespaces,
            Expression rowPath,
            Expression document,
            List<Column> columns,
            @Nullable Alias alias) {
        this(lateral, namespaces, rowPath, document, columns, alias, Position.NONE);
    }

    /** A namespace; the default one has no name. */
    public record Namespace(Expression uri, @Nullable String name) implements Node {

        @Override
        public void print(SqlWriter out) {
            out.keywordIf(name == null, "DEFAULT").restricted(uri).identifier("AS", name);
        }
    }

    /** A column; one FOR ORDINALITY has no type. */
    public record Column(
            String name,
            @Nullable TypeName type,
            @Nullable Expression path,
            @Nullable Expression defaultValue,
            boolean notNull)
            implements Node {

        public Column withName(String replacement) {
            return new Column(replacement, type, path, defaultValue, notNull);
        }

        public Column withType(@Nullable TypeName replacement) {
            return new Column(name, replacement, path, defaultValue, notNull);
        }

        public Column withPath(@Nullable Expression replacement) {
            return new Column(name, type, replacement, defaultValue, notNull);
        }

        public Column withDefaultValue(@Nullable Expression replacement) {
            return new Column(name, type, path, replacement, notNull);
        }

        public Column withNotNull(boolean replacement) {
            return new Column(name, type, path, defaultValue, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier(name).node(type).keywordIf(type == null, "FOR ORDINALITY");
            if (path != null) {
                out.keyword("PATH").restricted(path);
            }
            if (defaultValue != null) {
                out.keyword("DEFAULT").restricted(defaultValue);
            }
            out.keywordIf(notNull, "NOT NULL");
        }
    }

    public XmlTable withLateral(boolean replacement) {
        return new XmlTable(replacement, namespaces, rowPath, document, columns, alias, position);
    }

    public XmlTable withNamespaces(List<Namespace> replacement) {
        return new XmlTable(lateral, replacement, rowPath, document, columns, alias, position);
    }

    public XmlTable withRowPath(Expression replacement) {
        return new XmlTable(lateral, namespaces, replacement, document, columns, alias, position);
    }

    public XmlTable withDocument(Expression replacement) {
        return new XmlTable(lateral, namespaces, rowPath, replacement, columns, alias, position);
    }

    public XmlTable withColumns(List<Column> replacement) {
        return new XmlTable(lateral, namespaces, rowPath, document, replacement, alias, position);
    }

    public XmlTable withAlias(@Nullable Alias replacement) {
        return new XmlTable(lateral, namespaces, rowPath, document, columns, replacement, position);
    }

    @Override
    public void print(SqlWriter out) {
        out.keywordIf(lateral, "LATERAL").open("XMLTABLE");
        if (!namespaces.isEmpty()) {
            out.open("XMLNAMESPACES").list(namespaces).close().comma();
        }
        out.restricted(rowPath)
                .keyword("PASSING")
                .restricted(document)
                .list("COLUMNS", columns)
                .close()
                .node(alias);
    }
}
