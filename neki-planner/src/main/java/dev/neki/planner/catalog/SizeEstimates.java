package dev.neki.planner.catalog;

import java.util.regex.Pattern;

/** The columns of {@code pg_class} that count one shard's rows and pages. The router adds them up where a statement names them. */
public final class SizeEstimates {
    private static final Pattern NAMES = Pattern.compile("(?i)\\b(?:reltuples|relpages)\\b");

    private SizeEstimates() {}

    /** Whether the text of a routine or a block may name one. */
    public static boolean areNamedIn(String code) {
        return NAMES.matcher(code).find();
    }
}
