/** Postgres 18 text to an immutable tree, and back. */
module dev.neki.parser {
    requires static org.jspecify;

    exports dev.neki.parser;
    exports dev.neki.parser.ast;
    exports dev.neki.parser.format;
    exports dev.neki.parser.json;
    exports dev.neki.parser.placeholder;
    exports dev.neki.parser.plpgsql;
    exports dev.neki.parser.scope;
    exports dev.neki.parser.script;
}
