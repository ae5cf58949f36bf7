package dev.neki.parser.ast;

import java.util.List;

/** A statement about collations, encodings or text search that has a form of its own. */
public sealed interface TextStatement extends DdlStatement {
    /** {@code CREATE COLLATION name FROM source}. */
    record CopyCollation(boolean ifNotExists, QualifiedName name, QualifiedName source) implements TextStatement {

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE COLLATION")
                    .keywordIf(ifNotExists, "IF NOT EXISTS")
                    .name(name)
                    .keyword("FROM")
                    .name(source);
        }
    }

    /** {@code ALTER COLLATION name REFRESH VERSION}. */
    record RefreshCollation(QualifiedName name) implements TextStatement {

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALTER COLLATION").name(name).keyword("REFRESH VERSION");
        }
    }

    /** {@code CREATE [DEFAULT] CONVERSION name FOR 'source' TO 'target' FROM function}. */
    record CreateConversion(boolean isDefault, QualifiedName name, String source, String target, QualifiedName function)
            implements TextStatement {

        public CreateConversion withIsDefault(boolean replacement) {
            return new CreateConversion(replacement, name, source, target, function);
        }

        public CreateConversion withName(QualifiedName replacement) {
            return new CreateConversion(isDefault, replacement, source, target, function);
        }

        public CreateConversion withSource(String replacement) {
            return new CreateConversion(isDefault, name, replacement, target, function);
        }

        public CreateConversion withTarget(String replacement) {
            return new CreateConversion(isDefault, name, source, replacement, function);
        }

        public CreateConversion withFunction(QualifiedName replacement) {
            return new CreateConversion(isDefault, name, source, target, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE")
                    .keywordIf(isDefault, "DEFAULT")
                    .keyword("CONVERSION")
                    .name(name)
                    .keyword("FOR")
                    .string(source)
                    .keyword("TO")
                    .string(target)
                    .keyword("FROM")
                    .name(function);
        }
    }

    /** {@code ALTER TEXT SEARCH DICTIONARY name (definitions)}. */
    record AlterDictionary(QualifiedName name, List<Definition> definitions) implements TextStatement {
        public AlterDictionary {
            definitions = List.copyOf(definitions);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALTER TEXT SEARCH DICTIONARY").name(name).group(definitions);
        }
    }

    /** {@code ALTER TEXT SEARCH CONFIGURATION name ADD | ALTER MAPPING FOR tokenTypes WITH dictionaries}. */
    record SetMapping(QualifiedName name, boolean add, List<String> tokenTypes, List<QualifiedName> dictionaries)
            implements TextStatement {
        public SetMapping {
            tokenTypes = List.copyOf(tokenTypes);
            dictionaries = List.copyOf(dictionaries);
        }

        public SetMapping withName(QualifiedName replacement) {
            return new SetMapping(replacement, add, tokenTypes, dictionaries);
        }

        public SetMapping withAdd(boolean replacement) {
            return new SetMapping(name, replacement, tokenTypes, dictionaries);
        }

        public SetMapping withTokenTypes(List<String> replacement) {
            return new SetMapping(name, add, replacement, dictionaries);
        }

        public SetMapping withDictionaries(List<QualifiedName> replacement) {
            return new SetMapping(name, add, tokenTypes, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            alter(out, name)
                    .keyword(add ? "ADD" : "ALTER")
                    .keyword("MAPPING FOR")
                    .identifiers(tokenTypes)
                    .keyword("WITH")
                    .each(dictionaries, out::name);
        }
    }

    /** {@code ALTER TEXT SEARCH CONFIGURATION name ALTER MAPPING [FOR tokenTypes] REPLACE dictionary WITH replacement}. */
    record ReplaceMapping(
            QualifiedName name, List<String> tokenTypes, QualifiedName dictionary, QualifiedName replacement)
            implements TextStatement {
        public ReplaceMapping {
            tokenTypes = List.copyOf(tokenTypes);
        }

        public ReplaceMapping withName(QualifiedName value) {
            return new ReplaceMapping(value, tokenTypes, dictionary, replacement);
        }

        public ReplaceMapping withTokenTypes(List<String> value) {
            return new ReplaceMapping(name, value, dictionary, replacement);
        }

        public ReplaceMapping withDictionary(QualifiedName value) {
            return new ReplaceMapping(name, tokenTypes, value, replacement);
        }

        public ReplaceMapping withReplacement(QualifiedName value) {
            return new ReplaceMapping(name, tokenTypes, dictionary, value);
        }

        @Override
        public void print(SqlWriter out) {
            alter(out, name)
                    .keyword("ALTER MAPPING")
                    .keywordIf(!tokenTypes.isEmpty(), "FOR")
                    .identifiers(tokenTypes)
                    .keyword("REPLACE")
                    .name(dictionary)
                    .keyword("WITH")
                    .name(replacement);
        }
    }

    /** {@code ALTER TEXT SEARCH CONFIGURATION name DROP MAPPING FOR tokenTypes}. */
    record DropMapping(QualifiedName name, boolean ifExists, List<String> tokenTypes) implements TextStatement {
        public DropMapping {
            tokenTypes = List.copyOf(tokenTypes);
        }

        @Override
        public void print(SqlWriter out) {
            alter(out, name)
                    .keyword("DROP MAPPING")
                    .keywordIf(ifExists, "IF EXISTS")
                    .keyword("FOR")
                    .identifiers(tokenTypes);
        }
    }

    private static SqlWriter alter(SqlWriter out, QualifiedName name) {
        return out.keyword("ALTER TEXT SEARCH CONFIGURATION").name(name);
    }
}
