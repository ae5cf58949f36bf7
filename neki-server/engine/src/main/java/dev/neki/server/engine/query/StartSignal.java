package dev.neki.server.engine.query;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.And;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Merge;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SetOperation;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Update;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a write so that it reports when it has taken its snapshot.
 *
 * <pre>
 * UPDATE t SET … WHERE c    =>    UPDATE t SET … WHERE (SELECT __neki.started()) AND c
 * </pre>
 *
 * Postgres takes the snapshot of a write at Execute, and sends nothing until the write has ended. It evaluates the added
 * condition once, before it reads a row, and the function's notice is sent at once. The coordinator holds the shards'
 * gates until every shard has sent it.
 */
final class StartSignal {

    private static final Expression SIGNAL = Parser.parseExpression("(SELECT __neki.started())");
    private static final long MAX_CHARACTERS = 500_000;
    private static final LoadingCache<Text, String> KNOWN = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MAX_CHARACTERS)
            .weigher((Text text, String rewritten) -> rewritten.length())
            .build(StartSignal::rewrite);

    private record Text(String sql, boolean standardStrings) {}

    private StartSignal() {}

    /** Returns a call that gives the signal. Its text is no longer the client's, so positions in errors are dropped. */
    static ShardCall addTo(ShardCall write, boolean standardConformingStrings) {
        Set<Trait> traits = EnumSet.of(Trait.SIGNALS_START);
        traits.addAll(write.traits());
        traits.remove(Trait.VERBATIM);
        String sql = KNOWN.get(new Text(write.sql(), standardConformingStrings));
        return new ShardCall(write.shard(), sql, write.bindings(), traits);
    }

    private static String rewrite(Text text) {
        Statement statement = Parser.parse(text.sql(), text.standardStrings()).getFirst();
        Statement signalling = switch (statement) {
            case Update update -> update.withWhere(before(update.where()));
            case Delete delete -> delete.withWhere(before(delete.where()));
            case Insert insert when insert.source() != null -> insert.withSource(signalling(insert.source()));
            case Merge merge ->
                new Merge(
                        merge.with(),
                        merge.table(),
                        merge.source(),
                        before(merge.on()),
                        merge.whens(),
                        merge.returning());
            case Query query -> signalling(query);
            default -> statement;
        };
        return signalling.toSql();
    }

    private static Query signalling(Query query) {
        if (query instanceof SetOperation operation) {
            List<Query> operands = new ArrayList<>(operation.operands());
            operands.replaceAll(StartSignal::signalling);
            return new SetOperation(operation.with(), operation.kind(), operation.all(), operands, operation.clauses());
        }
        return query instanceof Select select ? select.withWhere(before(select.where())) : query;
    }

    private static Expression before(@Nullable Expression condition) {
        return condition == null ? SIGNAL : new And(List.of(SIGNAL, condition));
    }
}
