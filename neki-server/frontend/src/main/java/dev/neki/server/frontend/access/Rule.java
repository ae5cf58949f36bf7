package dev.neki.server.frontend.access;

import dev.neki.server.frontend.access.Fields.Word;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** One line: the logins that it matches, and whether it turns them away. */
record Rule(Predicate<LoginAttempt> matches, boolean rejects) {
    /** Reads a line. One for Unix sockets or GSSAPI gives nothing, because the router listens on neither. */
    static Optional<Rule> read(Fields fields) {
        String type = fields.single("connection type").text();
        if (type.equals("local") || type.equals("hostgssenc")) {
            return Optional.empty();
        }
        Predicate<LoginAttempt> connection = switch (type) {
            case "host", "hostnogssenc" -> attempt -> true;
            case "hostssl" -> LoginAttempt::encrypted;
            case "hostnossl" -> attempt -> !attempt.encrypted();
            default ->
                throw new InvalidRuleException(
                        "\"" + type + "\" is not a connection type; use host, hostssl or hostnossl");
        };
        Predicate<LoginAttempt> database = any(fields.list("database"), Rule::database);
        Predicate<LoginAttempt> role = any(fields.list("role"), Rule::role);
        Predicate<InetAddress> address = Addresses.read(fields);
        boolean rejects = rejects(fields.single("method").text());
        if (fields.hasNext()) {
            throw new InvalidRuleException(
                    "the option \"" + fields.list("option").getFirst().text() + "\" is not supported");
        }
        return Optional.of(
                new Rule(connection.and(database).and(role).and(attempt -> address.test(attempt.address())), rejects));
    }

    /** Only SCRAM gives the router the key with which it logs in to the shards as the client's role. */
    private static boolean rejects(String method) {
        return switch (method) {
            case "reject" -> true;
            case "scram-sha-256", "md5" -> false;
            default ->
                throw new InvalidRuleException(
                        "the method \"" + method + "\" is not supported; use scram-sha-256 or reject");
        };
    }

    private static Predicate<LoginAttempt> any(List<Word> words, Function<Word, Predicate<LoginAttempt>> reader) {
        List<Predicate<LoginAttempt>> choices = words.stream().map(reader).toList();
        return attempt -> choices.stream().anyMatch(choice -> choice.test(attempt));
    }

    private static Predicate<LoginAttempt> database(Word word) {
        if (word.is("sameuser")) {
            return attempt -> attempt.database().equals(attempt.user());
        }
        if (word.is("samerole") || word.is("samegroup")) {
            return attempt -> attempt.memberOf().contains(attempt.database());
        }
        if (word.is("replication")) {
            return attempt -> false;
        }
        return name(word, LoginAttempt::database);
    }

    private static Predicate<LoginAttempt> role(Word word) {
        if (!word.quoted() && word.text().startsWith("+")) {
            return attempt -> attempt.memberOf().contains(word.text().substring(1));
        }
        return name(word, LoginAttempt::user);
    }

    private static Predicate<LoginAttempt> name(Word word, Function<LoginAttempt, String> name) {
        if (word.is("all")) {
            return attempt -> true;
        }
        if (!word.quoted() && word.text().startsWith("@")) {
            throw new InvalidRuleException("lists in other files are not supported; write out " + word.text());
        }
        if (!word.text().startsWith("/")) {
            return attempt -> name.apply(attempt).equals(word.text());
        }
        // Java would read a POSIX class as a set of letters, and so match other names without a word of warning.
        if (word.text().contains("[:")) {
            throw new InvalidRuleException("POSIX classes are not supported; write \\d or [a-z] in " + word.text());
        }
        try {
            Pattern pattern = Pattern.compile(word.text().substring(1), Pattern.DOTALL);
            return attempt -> pattern.matcher(name.apply(attempt)).find();
        } catch (PatternSyntaxException invalid) {
            throw new InvalidRuleException(word.text() + " is not a regular expression: " + invalid.getDescription());
        }
    }
}
