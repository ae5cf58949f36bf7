package dev.neki.planner.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.RuleStatement.CreateRule;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A rule that rewrites writes to a table or a view. A disabled one is not in the catalog.
 *
 * @param sql its CREATE RULE, as its author wrote it
 * @param yields whether the shards store its condition inside the wrapper of {@code rules.sql}, and so leave the rule to a
 *     router that says it has applied it
 */
public record Rule(String name, Event event, String sql, Trigger.Firing firing, boolean yields) {
    private static final String CALL = "__neki\\.applies_rule\\('(?:[^']|'')*+'::regclass, '\\w+'::text\\)";
    private static final Pattern WRAPPER = Pattern.compile(
            "\n   WHERE (?:" + CALL + "|\\(" + CALL
                    + " AND COALESCE\\((.*), __neki\\.applies_rule\\(NULL::regclass, NULL::text\\)\\)\\)) DO ",
            Pattern.DOTALL);

    public Rule {
        Matcher wrapped = WRAPPER.matcher(sql);
        if (wrapped.find()) {
            yields = true;
            sql = sql.substring(0, wrapped.start())
                    + (wrapped.group(1) == null ? "" : " WHERE " + wrapped.group(1))
                    + " DO "
                    + sql.substring(wrapped.end());
        }
    }

    /** The statements that a rule is for. */
    public enum Event {
        @JsonProperty("3")
        INSERT,
        @JsonProperty("2")
        UPDATE,
        @JsonProperty("4")
        DELETE
    }

    /** Whether it fires while {@code session_replication_role} is {@code replica}, or while it is not. */
    public boolean fires(boolean onReplica) {
        return firing != (onReplica ? Trigger.Firing.ORIGIN : Trigger.Firing.REPLICA);
    }

    /** Parses it. */
    public CreateRule syntax() {
        return (CreateRule) Parser.parse(sql).getFirst();
    }

    /** Whether it is an INSTEAD rule with no condition, so that the original statement does not run. */
    public boolean replacesStatement() {
        CreateRule rule = syntax();
        return rule.instead() && rule.where() == null;
    }
}
