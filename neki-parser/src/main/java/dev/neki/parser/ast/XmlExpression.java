package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The SQL/XML constructs that have syntax of their own. */
public sealed interface XmlExpression extends Expression {
    /** {@code XMLELEMENT(NAME name, XMLATTRIBUTES(attributes), content)}. */
    record Element(String name, List<SelectItem> attributes, List<Expression> content, Position position)
            implements XmlExpression {
        public Element {
            attributes = List.copyOf(attributes);
            content = List.copyOf(content);
        }

        public Element(String name, List<SelectItem> attributes, List<Expression> content) {
            this(name, attributes, content, Position.NONE);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("XMLELEMENT").identifier("NAME", name);
            if (!attributes.isEmpty()) {
                out.comma().open("XMLATTRIBUTES").list(attributes).close();
            }
            if (!content.isEmpty()) {
                out.comma().list(content);
            }
            out.close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code XMLFOREST(items)}. */
    record Forest(List<SelectItem> items, Position position) implements XmlExpression {
        public Forest {
            items = List.copyOf(items);
        }

        public Forest(List<SelectItem> items) {
            this(items, Position.NONE);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("XMLFOREST").list(items).close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code XMLPARSE(DOCUMENT value)}, or CONTENT. */
    record Parse(boolean document, Expression value, boolean preserveWhitespace, Position position)
            implements XmlExpression {
        public Parse(boolean document, Expression value, boolean preserveWhitespace) {
            this(document, value, preserveWhitespace, Position.NONE);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("XMLPARSE")
                    .node(document ? "DOCUMENT" : "CONTENT", value)
                    .keywordIf(preserveWhitespace, "PRESERVE WHITESPACE")
                    .close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code XMLPI(NAME name, content)}. */
    record Instruction(String name, @Nullable Expression content, Position position) implements XmlExpression {
        public Instruction(String name, @Nullable Expression content) {
            this(name, content, Position.NONE);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("XMLPI").identifier("NAME", name);
            if (content != null) {
                out.comma().node(content);
            }
            out.close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** {@code XMLROOT(value, VERSION version, STANDALONE ...)}. A version of NO VALUE is held as NULL. */
    record Root(
            Expression value, Expression version, @Nullable Standalone standalone, Position position)
            implements XmlExpression {
        public Root(Expression value, Expression version, @Nullable Standalone standalone) {
            this(value, version, standalone, Position.NONE);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("XMLROOT").node(value).comma().node("VERSION", version);
            if (standalone != null) {
                out.comma().keyword("STANDALONE").keyword(standalone);
            }
            out.close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }

    /** The standalone declaration of XMLROOT. */
    enum Standalone {
        YES,
        NO,
        NO_VALUE
    }

    /** {@code XMLSERIALIZE(DOCUMENT value AS type [INDENT])}, or CONTENT. */
    record Serialize(boolean document, Expression value, TypeName type, boolean indent, Position position)
            implements XmlExpression {
        public Serialize(boolean document, Expression value, TypeName type, boolean indent) {
            this(document, value, type, indent, Position.NONE);
        }

        public Serialize withDocument(boolean replacement) {
            return new Serialize(replacement, value, type, indent, position);
        }

        public Serialize withValue(Expression replacement) {
            return new Serialize(document, replacement, type, indent, position);
        }

        public Serialize withType(TypeName replacement) {
            return new Serialize(document, value, replacement, indent, position);
        }

        public Serialize withIndent(boolean replacement) {
            return new Serialize(document, value, type, replacement, position);
        }

        @Override
        public void print(SqlWriter out) {
            out.open("XMLSERIALIZE")
                    .node(document ? "DOCUMENT" : "CONTENT", value)
                    .node("AS", type)
                    .keywordIf(indent, "INDENT")
                    .close();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return Structure.equal(this, other);
        }

        @Override
        public int hashCode() {
            return Structure.hash(this);
        }

        @Override
        public String toString() {
            return Structure.describe(this);
        }
    }
}
