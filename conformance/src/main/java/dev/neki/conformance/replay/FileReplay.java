package dev.neki.conformance.replay;

import dev.neki.conformance.replay.Finding.Kind;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Outcome.Verdict;
import dev.neki.conformance.runner.Reply;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Plays one script in step on the router and on two plain servers. The reference runs everything. The shadow skips what
 * the router refuses, and so tells a wrong answer from one that merely follows from an earlier refusal.
 */
final class FileReplay implements AutoCloseable {
    private static final Pattern REACHES_OUTSIDE =
            Pattern.compile("(?is)^(CREATE|ALTER|DROP) SUBSCRIPTION\\b|^ALTER SYSTEM\\b"
                    + "|^COPY\\b.*\\b(FROM|TO)\\s+(PROGRAM\\b|'/)|\\blo_(import|export)\\s*\\(");
    private static final Pattern MAY_CREATE_TABLE =
            Pattern.compile("(?is)\\bCREATE\\b.*\\bTABLE\\b|^SELECT\\b.*\\bINTO\\b");
    private static final Pattern NAMES = Pattern.compile("\"[^\"]*\"|\\d+");

    private final String file;
    private final Line router;
    private final Line operator;
    private final Line reference;
    private final Line shadow;
    private final Unpromised unpromised;
    private final @Nullable Sharder sharder;
    private final List<Finding> findings = new ArrayList<>();
    private boolean hasRefused;
    private int number;

    FileReplay(
            String file,
            Endpoint router,
            Endpoint reference,
            Endpoint shadow,
            List<ShardId> shards,
            boolean interprets) {
        this.file = file;
        this.router = new Line(router, interprets ? Map.of("__neki.force_plan", "interpret") : Map.of());
        this.operator = new Line(router);
        this.reference = new Line(reference);
        this.shadow = new Line(shadow);
        this.unpromised = new Unpromised(this.shadow, this.router, shards);
        this.sharder = shards.size() > 1 ? new Sharder(this.shadow, this.router, operator) : null;
    }

    List<Finding> play(List<String> statements) {
        for (String sql : statements) {
            number++;
            if (REACHES_OUTSIDE.matcher(sql).find()) {
                findings.add(finding(Kind.LEFT_OUT, "", sql));
                continue;
            }
            Finding finding = play(sql);
            findings.add(finding);
            if (finding.kind() == Kind.SAME && shadow.status() != TransactionStatus.FAILED) {
                prepareTables(sql);
            }
        }
        return findings;
    }

    private void prepareTables(String sql) {
        if (sharder != null && MAY_CREATE_TABLE.matcher(sql).find()) {
            List<String> unsharded = sharder.shardNewTables();
            if (!unsharded.isEmpty()) {
                findings.set(findings.size() - 1, finding(Kind.SAME, "its table could not be sharded", sql));
            }
        }
        StandIns.after(sql)
                .map(this::play)
                .filter(load -> load.kind() != Kind.SAME)
                .ifPresent(findings::add);
    }

    private Finding play(String sql) {
        Reply actual = router.query(sql);
        Reply original = reference.query(sql);
        boolean asOriginal = Comparison.exactly(sql, actual, original).verdict() == Verdict.SAME;
        Diagnostic error = actual.error();
        if (error != null && error.sqlState().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
            skipOnShadow(actual.status());
            hasRefused |= !asOriginal;
            return asOriginal
                    ? finding(Kind.SAME, "", "")
                    : finding(Kind.REFUSED, cause(error), error.message() + " <- " + sql);
        }
        // This is asked first, because an error ends the shadow's transaction, and a write changes its rows.
        boolean isPossible = !asOriginal && unpromised.isPossibleInAnotherOrder(sql, actual, original);
        Reply expected = shadow.query(sql);
        unpromised.saw(sql, actual, expected);
        Outcome outcome = Comparison.exactly(sql, actual, expected);
        if (outcome.verdict() == Verdict.SAME) {
            return asOriginal || !hasRefused ? finding(Kind.SAME, "", "") : finding(Kind.AFTER_REFUSAL, "", sql);
        }
        Optional<String> excuse = isPossible && (error == null) == (expected.error() == null)
                ? Optional.of(Unpromised.ROW_ORDER)
                : unpromised.cause(sql, actual, expected, hasRefused ? null : original);
        if (excuse.isPresent()) {
            return finding(Kind.UNPROMISED, excuse.get(), outcome.detail());
        }
        if (error != null && outcome.verdict() != Verdict.WRONG) {
            return finding(Kind.FAILED, cause(error), outcome.detail());
        }
        Outcome apartFromNotices = Comparison.exactly(sql, actual.withNotices(expected.notices()), expected);
        return finding(
                Kind.WRONG, apartFromNotices.verdict() == Verdict.SAME ? "only in notices" : "", outcome.detail());
    }

    private void skipOnShadow(TransactionStatus after) {
        if (after != shadow.status()) {
            shadow.query(after == TransactionStatus.FAILED ? "SELECT 1 / 0" : "ROLLBACK");
        }
    }

    private static String cause(Diagnostic error) {
        return error.sqlState() + " " + NAMES.matcher(error.message()).replaceAll("_");
    }

    private Finding finding(Kind kind, String cause, String detail) {
        return new Finding(file, number, kind, cause, detail.replaceAll("\\s+", " "));
    }

    @Override
    public void close() {
        List.of(router, operator, reference, shadow).forEach(Line::close);
    }
}
