package dev.neki.server.workflows.stream;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.workflows.stream.slot.Positions;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the commands of the replication protocol. As in Postgres, their keywords are in capitals, and other words are names. */
final class CommandParser {
    private static final Pattern COMMAND = Pattern.compile(
            "\\s*+(IDENTIFY_SYSTEM|START_REPLICATION|(CREATE|ALTER|DROP|READ)_REPLICATION_SLOT|TIMELINE_HISTORY|BASE_BACKUP|UPLOAD_MANIFEST)\\b");

    private static final Pattern TOKEN = Pattern.compile(
            "\\s*+(\\p{XDigit}++/\\p{XDigit}++|[\\w$\\P{ASCII}]++|(?:\"[^\"]*+\")++|(?:'[^']*+')++|\\S|$)");

    private static final Pattern WORD = Pattern.compile("[\\w$\\P{ASCII}]+");

    private final Matcher tokens;
    private String token = "";

    private CommandParser(String text) {
        this.tokens = TOKEN.matcher(text);
        take();
    }

    /** Whether a query is such a command, and not SQL. */
    static boolean isCommand(String query) {
        return COMMAND.matcher(query).lookingAt();
    }

    static ReplicationCommand parse(String text) {
        CommandParser parser = new CommandParser(text);
        ReplicationCommand command = parser.command();
        parser.accept(";");
        parser.expect("");
        return command;
    }

    private ReplicationCommand command() {
        return switch (take()) {
            case "IDENTIFY_SYSTEM" -> new ReplicationCommand.IdentifySystem();
            case "CREATE_REPLICATION_SLOT" -> create();
            case "ALTER_REPLICATION_SLOT" -> new ReplicationCommand.AlterSlot(name(), options());
            case "DROP_REPLICATION_SLOT" -> new ReplicationCommand.DropSlot(name(), accept("WAIT"));
            case "START_REPLICATION" -> start();
            default -> throw notLogical();
        };
    }

    private ReplicationCommand create() {
        String name = name();
        boolean temporary = accept("TEMPORARY");
        if (accept("PHYSICAL")) {
            throw notLogical();
        }
        expect("LOGICAL");
        return new ReplicationCommand.CreateSlot(
                name, temporary, name(), token.equals("(") ? options() : optionsBefore15());
    }

    private ReplicationCommand start() {
        String slot = accept("SLOT") ? name() : "";
        if (slot.isEmpty() || !accept("LOGICAL")) {
            throw notLogical();
        }
        return new ReplicationCommand.Start(slot, Positions.parse(take()), options());
    }

    private CommandOptions options() {
        Map<String, String> options = new LinkedHashMap<>();
        if (accept("(")) {
            do {
                String name = name();
                boolean hasValue = !token.equals(",") && !token.equals(")");
                add(options, name, !hasValue ? "true" : token.startsWith("'") ? unquoted() : name());
            } while (accept(","));
            expect(")");
        }
        return new CommandOptions(options);
    }

    /** Reads the keywords that stood for a slot's options before Postgres 15. */
    private CommandOptions optionsBefore15() {
        Map<String, String> options = new LinkedHashMap<>();
        while (!token.isEmpty() && !token.equals(";")) {
            switch (take()) {
                case "EXPORT_SNAPSHOT" -> add(options, "snapshot", "export");
                case "NOEXPORT_SNAPSHOT" -> add(options, "snapshot", "nothing");
                case "USE_SNAPSHOT" -> add(options, "snapshot", "use");
                case "TWO_PHASE" -> add(options, "two_phase", "true");
                default -> throw syntaxError();
            }
        }
        return new CommandOptions(options);
    }

    private static void add(Map<String, String> options, String name, String value) {
        if (options.put(name, value) != null) {
            throw new PostgresException(SqlState.SYNTAX_ERROR, "conflicting or redundant options");
        }
    }

    private String name() {
        if (token.startsWith("\"")) {
            return unquoted();
        }
        if (!WORD.matcher(token).matches()) {
            throw syntaxError();
        }
        return take().toLowerCase(Locale.ROOT);
    }

    private String unquoted() {
        if (token.length() < 2) {
            throw new PostgresException(SqlState.SYNTAX_ERROR, "unterminated quoted string");
        }
        String quote = token.substring(0, 1);
        String quoted = take();
        return quoted.substring(1, quoted.length() - 1).replace(quote + quote, quote);
    }

    private boolean accept(String wanted) {
        boolean found = token.equals(wanted);
        if (found) {
            take();
        }
        return found;
    }

    private void expect(String wanted) {
        if (!accept(wanted)) {
            throw syntaxError();
        }
    }

    private String take() {
        String taken = token;
        token = tokens.find() ? tokens.group(1) : "";
        return taken;
    }

    private static PostgresException syntaxError() {
        return new PostgresException(SqlState.SYNTAX_ERROR, "syntax error");
    }

    private static PostgresException notLogical() {
        return PostgresException.unsupported(
                "the router serves only logical replication",
                "Take base backups and physical replicas from each shard.");
    }
}
