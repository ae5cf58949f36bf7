package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.RoleOption;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.scram.ScramVerifier;
import java.util.regex.Pattern;

/** Gives a role one verifier for all shards, so that the key from a client's login opens each of them. */
public final class Passwords {
    private static final Pattern MD5 = Pattern.compile("md5[0-9a-f]{32}");

    private Passwords() {}

    /** Returns the statement with each password replaced by its verifier. */
    public static Statement salted(Statement statement, Broadcast shards) {
        return (Statement) Trees.rewrite(statement, node -> {
            String password = node instanceof RoleOption.Password option ? option.password() : null;
            if (password == null
                    || password.isEmpty()
                    || ScramVerifier.parse(password).isPresent()) {
                return node;
            }
            // An MD5 hash has no random salt, so all shards arrive at the same one.
            if (MD5.matcher(password).matches()
                    || shards.first("SHOW password_encryption").value().equals("md5")) {
                return node;
            }
            // Postgres 15 has no such setting.
            String given = shards.first("SELECT pg_catalog.current_setting('scram_iterations', true)")
                    .text()
                    .getFirst()
                    .getFirst();
            return new RoleOption.Password(ScramVerifier.compute(
                            password, given == null ? ScramVerifier.DEFAULT_ITERATIONS : Integer.parseInt(given))
                    .format());
        });
    }

    /** Whether a statement sets a password. */
    public static boolean areIn(Statement statement) {
        return !Trees.findAll(statement, RoleOption.Password.class).isEmpty();
    }
}
