package dev.neki.server.engine.context;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Sets;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.coordinator.call.Bindings;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a statement's code may leave on its connection, beyond the settings that Postgres lists by itself.
 *
 * @param listens whether it may LISTEN or UNLISTEN
 * @param seeds whether it sets the seed of {@code random()}, which cannot be read back
 * @param customSettings the custom settings, such as {@code app.tenant}, that it may set
 * @param computesNames whether it may also set one that a parameter names
 */
public record SessionEffects(boolean listens, boolean seeds, Set<String> customSettings, boolean computesNames) {
    public static final SessionEffects NONE = new SessionEffects(false, false, Set.of(), false);

    private static final int MAX_NAMES = 10_000;

    /** Finds them for a statement whose plan says that it may change the session. It throws if the router could not follow. */
    public static SessionEffects of(Statement statement, String sql, Names names) {
        Footprint code = names.footprints().ofSyntax(statement);
        if (code.settings().contains(Footprint.CLIENT_ENCODING)
                && code.usesTables()
                && names.schema().topology().shards().size() > 1) {
            throw PostgresException.unsupported(
                    "a statement that uses tables cannot change client_encoding",
                    "Change the setting in a statement of its own, in the same transaction.");
        }
        // The actions of foreign keys can fire triggers that are not in a write's own footprint.
        Footprint reach = code.writes().isEmpty()
                ? code
                : names.footprints().ofStoredCode().reduce(code, Footprint::and);
        boolean unreadable = reach.has(Footprint.Trait.UNREADABLE);
        boolean computesNames = unreadable || reach.has(Footprint.Trait.UNNAMED_SETTINGS);
        Stream<String> guessed = computesNames
                ? Stream.concat(Stream.of(sql), CodeWords.bodies(names.schema().catalog()))
                        .flatMap(text -> CodeWords.of(text).stream())
                : Stream.empty();
        return new SessionEffects(
                unreadable || reach.has(Footprint.Trait.LISTENS),
                code.has(Footprint.Trait.SEEDS) || code.settings().contains("seed"),
                custom(Stream.concat(reach.settings().stream(), guessed)),
                computesNames);
    }

    /** Returns the custom settings that one execution may set. */
    public Set<String> customSettings(Bindings bindings) {
        Stream<String> passed = bindings.parameters().stream()
                .filter(parameter -> computesNames)
                .flatMap(parameter -> Stream.ofNullable(parameter.value()))
                .flatMap(value -> CodeWords.of(new String(value, UTF_8)).stream());
        return Sets.union(customSettings, custom(passed));
    }

    private static Set<String> custom(Stream<String> words) {
        return words.filter(word -> word.contains(".") && !Character.isDigit(word.charAt(0)))
                .distinct()
                .limit(MAX_NAMES)
                .collect(Collectors.toSet());
    }
}
