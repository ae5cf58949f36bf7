package dev.neki.planner.schema;

import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.TextStatement;
import dev.neki.planner.catalog.PgCollation;
import dev.neki.planner.plan.BindException;
import java.util.Locale;
import java.util.Optional;

/** Defines collations. */
record CollationReader(DatabaseDraft database) {
    void define(QualifiedName name, boolean ifNotExists, Definitions definitions) {
        Optional<QualifiedName> source = definitions.name("from");
        if (source.isPresent()) {
            copy(new TextStatement.CopyCollation(ifNotExists, name, source.get()));
            return;
        }
        PgCollation.Provider provider =
                switch (definitions.text("provider").orElse("").toLowerCase(Locale.ROOT)) {
                    case "icu" -> PgCollation.Provider.ICU;
                    case "builtin" -> PgCollation.Provider.BUILTIN;
                    default -> PgCollation.Provider.LIBC;
                };
        add(
                name,
                ifNotExists,
                provider,
                definitions.isOn("deterministic", true),
                definitions.text("locale", "lc_collate").orElse(""));
    }

    void copy(TextStatement.CopyCollation statement) {
        PgCollation source = find(statement.source());
        add(statement.name(), statement.ifNotExists(), source.provider(), source.deterministic(), source.locale());
    }

    PgCollation find(QualifiedName name) {
        return database.catalog()
                .collation(database.schemasFor(name), name.name())
                .orElseThrow(() -> DatabaseDraft.missing(BindException.UNDEFINED_OBJECT, "collation", name));
    }

    /** Which of the operating system's locales a server has cannot be known, so one that a definition names is taken to exist. */
    void assumeLocale(QualifiedName name) {
        if ((name.schema() == null || name.isSystem())
                && name.name().matches("[a-z]{2,3}[_-].+")
                && database.catalog()
                        .collation(database.schemasFor(name), name.name())
                        .isEmpty()) {
            add(
                    QualifiedName.system(name.name()),
                    false,
                    name.name().endsWith("-x-icu") ? PgCollation.Provider.ICU : PgCollation.Provider.LIBC,
                    true,
                    name.name().replace("-x-icu", ""));
        }
    }

    private void add(
            QualifiedName name,
            boolean ifNotExists,
            PgCollation.Provider provider,
            boolean deterministic,
            String locale) {
        NamespaceDraft schema = database.schemaFor(name);
        if (database.catalog().collation(schema.name(), name.name()).isEmpty()) {
            new SimpleMember(
                    database,
                    schema,
                    name.name(),
                    "collation",
                    made -> database.editor.put(
                            new PgCollation(made.oid, made.schema.name(), made.name, provider, deterministic, locale)));
        } else if (!ifNotExists) {
            throw new BindException(BindException.DUPLICATE_OBJECT, "collation \"" + name.name() + "\" already exists");
        }
    }
}
