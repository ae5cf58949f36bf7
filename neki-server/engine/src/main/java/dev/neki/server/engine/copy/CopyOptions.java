package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.Format;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Option;
import dev.neki.parser.ast.OptionValue;
import dev.neki.parser.ast.Position;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The options of a COPY. Invalid ones are accepted here: Postgres checks them all, and raises its own errors. */
record CopyOptions(List<Option> all) {
    static final String HEADER = "header";
    static final String ENCODING = "encoding";
    static final String VERBOSITY = "log_verbosity";

    boolean isBinary() {
        return text("format", "text").equals("binary");
    }

    boolean isCsv() {
        return text("format", "text").equals("csv");
    }

    Format wireFormat() {
        return isBinary() ? Format.BINARY : Format.TEXT;
    }

    byte delimiter() {
        return character("delimiter", (byte) (isCsv() ? ',' : '\t'));
    }

    byte quote() {
        return character("quote", (byte) '"');
    }

    byte escape() {
        return character("escape", quote());
    }

    byte[] nullMarker() {
        return text("null", isCsv() ? "" : "\\N").getBytes(UTF_8);
    }

    byte @Nullable [] defaultMarker() {
        return find("default").map(text -> text.getBytes(UTF_8)).orElse(null);
    }

    boolean hasHeader() {
        return !isBinary()
                && (matchesHeader()
                        || Option.find(all, HEADER).filter(Option::isOn).isPresent());
    }

    boolean matchesHeader() {
        return text(HEADER, "").equalsIgnoreCase("match");
    }

    boolean skipsErrors() {
        return text("on_error", "stop").equalsIgnoreCase("ignore");
    }

    /** Returns the most rows that may be skipped, or 0 for any number. */
    long rejectLimit() {
        try {
            return Long.parseLong(text("reject_limit", "0").strip());
        } catch (NumberFormatException leftToPostgres) {
            return 0;
        }
    }

    String verbosity() {
        return text(VERBOSITY, "default").toLowerCase(Locale.ROOT);
    }

    /** Tells for each column whether an option such as FORCE_QUOTE covers it. */
    boolean[] covers(String option, List<String> columns) {
        boolean star = value(option) instanceof OptionValue.Star;
        Set<String> named = Set.copyOf(names(option));
        boolean[] covered = new boolean[columns.size()];
        for (int index = 0; index < covered.length; index++) {
            covered[index] = star || named.contains(columns.get(index));
        }
        return covered;
    }

    /** Returns the columns that an option lists. */
    List<String> names(String option) {
        return value(option) instanceof OptionValue.Names names ? names.names() : List.of();
    }

    private @Nullable OptionValue value(String option) {
        return Option.find(all, option).map(Option::value).orElse(null);
    }

    Optional<String> find(String name) {
        return Option.find(all, name).map(Option::text);
    }

    /** Returns the options with this one set. One that is there twice stays twice, for Postgres to reject. */
    CopyOptions with(String name, String value) {
        Option option = Option.of(name, value, Position.NONE);
        return new CopyOptions(
                Option.find(all, name).isEmpty()
                        ? Stream.concat(all.stream(), Stream.of(option)).toList()
                        : all.stream()
                                .map(each -> each.name().equals(name) ? option : each)
                                .toList());
    }

    /** Returns the option, NULL or DEFAULT, whose marker in the text format is the empty string. */
    Optional<String> emptyMarker() {
        return Stream.of("null", "default")
                .filter(name -> !isBinary() && !isCsv() && find(name).equals(Optional.of("")))
                .findFirst();
    }

    /** Returns the options with these columns in place of each {@code *}. */
    CopyOptions withStarAs(List<String> columns) {
        return new CopyOptions(all.stream()
                .map(each -> each.value() instanceof OptionValue.Star
                        ? new Option(each.name(), new OptionValue.Names(columns), Position.NONE)
                        : each)
                .toList());
    }

    /** Returns a statement with these options. */
    Copy in(Copy copy) {
        return new Copy(
                copy.table(),
                copy.columns(),
                copy.query(),
                copy.from(),
                copy.program(),
                copy.file(),
                all,
                copy.where());
    }

    private String text(String name, String otherwise) {
        return find(name).orElse(otherwise);
    }

    private byte character(String name, byte otherwise) {
        String text = text(name, "");
        return text.isEmpty() ? otherwise : (byte) text.charAt(0);
    }
}
