package dev.neki.server.frontend.access;

import java.util.ArrayList;
import java.util.List;

/** An ordered list of rules, of which the first that matches a login decides. */
public final class AccessRules {
    /** SCRAM from everywhere, and TLS as well except on loopback. */
    public static final AccessRules DEFAULT = parse("""
            host    all all 127.0.0.0/8 scram-sha-256
            host    all all ::1/128     scram-sha-256
            hostssl all all all         scram-sha-256
            """);

    /** What becomes of a login. */
    public enum Decision {
        AUTHENTICATE,
        REJECT,
        NO_RULE
    }

    private final List<Rule> rules;

    private AccessRules(List<Rule> rules) {
        this.rules = rules;
    }

    /** Reads the text of a rules file, or throws {@link InvalidRuleException} with the line and the cause. */
    public static AccessRules parse(String text) {
        List<Rule> rules = new ArrayList<>();
        List<String> lines = text.lines().toList();
        int read = 0;
        while (read < lines.size()) {
            int number = read + 1;
            StringBuilder line = new StringBuilder(lines.get(read++));
            while (!line.isEmpty() && line.charAt(line.length() - 1) == '\\' && read < lines.size()) {
                line.replace(line.length() - 1, line.length(), lines.get(read++));
            }
            try {
                Fields fields = Fields.of(line.toString());
                if (fields.hasNext()) {
                    Rule.read(fields).ifPresent(rules::add);
                }
            } catch (InvalidRuleException invalid) {
                throw new InvalidRuleException("line " + number + ": " + invalid.getMessage());
            }
        }
        if (rules.isEmpty()) {
            throw new InvalidRuleException("there is no host rule, so nobody could log in");
        }
        return new AccessRules(List.copyOf(rules));
    }

    /** Applies the first rule that matches. */
    public Decision decide(LoginAttempt attempt) {
        return rules.stream()
                .filter(rule -> rule.matches().test(attempt))
                .findFirst()
                .map(rule -> rule.rejects() ? Decision.REJECT : Decision.AUTHENTICATE)
                .orElse(Decision.NO_RULE);
    }
}
