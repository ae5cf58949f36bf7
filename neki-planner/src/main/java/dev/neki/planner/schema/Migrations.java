package dev.neki.planner.schema;

import dev.neki.planner.plan.BindException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The conventions by which migration tools name and divide their files. */
final class Migrations {
    private static final Pattern VERSIONED =
            Pattern.compile("(?:.*/)?([VB])(\\d+(?:[._]\\d+)*+)(?:__[^/]*)?\\.(?i:sql)");
    private static final Pattern REPEATABLE = Pattern.compile("(?:.*/)?R__[^/]*");
    private static final Pattern UNDO = Pattern.compile("(?:.*/)?(?:U\\d[\\d._]*__[^/]*|(?:[^/]*[._-])?down\\.sql)");
    private static final Pattern DOWN_SECTION =
            Pattern.compile("(?im)^--[ \\t]*(?:\\+goose[ \\t]+down|migrate:down|\\+migrate[ \\t]+down)\\b");
    private static final Pattern DIGITS_OR_TEXT = Pattern.compile("\\d+|\\D+");

    private Migrations() {}

    /** Returns the files to run. Without Flyway's names, they are in the order of their paths, in which 2 comes before 10. */
    static List<String> inOrder(Collection<String> files) {
        List<String> scripts = files.stream()
                .filter(file -> file.toLowerCase(Locale.ROOT).endsWith(".sql"))
                .filter(file -> VERSIONED.matcher(file).matches()
                        || REPEATABLE.matcher(file).matches()
                        || !UNDO.matcher(file).matches())
                .sorted(Migrations::compareNaturally)
                .toList();
        return scripts.stream().anyMatch(VERSIONED.asMatchPredicate()) ? asFlyway(scripts) : scripts;
    }

    /** Returns a file without the section that undoes it. */
    static String forward(String text) {
        Matcher down = DOWN_SECTION.matcher(text);
        return down.find() ? text.substring(0, down.start()) : text;
    }

    /** A new database starts from the last baseline, if there is one. Repeatable migrations follow the versioned ones. */
    private static List<String> asFlyway(List<String> scripts) {
        NavigableMap<String, String> versions = new TreeMap<>(Migrations::compareNaturally);
        NavigableMap<String, String> baselines = new TreeMap<>(Migrations::compareNaturally);
        List<String> before = new ArrayList<>();
        List<String> repeatable = new ArrayList<>();
        List<String> after = new ArrayList<>();
        for (String file : scripts) {
            Matcher versioned = VERSIONED.matcher(file);
            if (versioned.matches()) {
                String version = versioned.group(2).replace('_', '.').replaceAll("(\\.0+)+$", "");
                String rival = (versioned.group(1).equals("V") ? versions : baselines).put(version, file);
                if (rival != null) {
                    throw new BindException(
                            BindException.DUPLICATE_OBJECT,
                            rival + " and " + file + " have the same version",
                            "Renumber one of them.");
                }
            } else if (REPEATABLE.matcher(file).matches()) {
                repeatable.add(file);
            } else if (baseName(file).matches("(before|after)Migrate(__.*)?\\.sql")) {
                (baseName(file).startsWith("before") ? before : after).add(file);
            } else if (!baseName(file).matches("(before|after)[A-Z].*")) {
                throw new BindException(
                        BindException.INVALID_NAME,
                        "cannot tell when " + file + " runs, among migrations that are named as Flyway's",
                        "Name it like V2__description.sql, with two underscores, or move it out of the folder.");
            }
        }
        repeatable.sort(Comparator.comparing(Migrations::baseName));
        Map.Entry<String, String> baseline = baselines.lastEntry();
        List<String> ordered = new ArrayList<>(before);
        if (baseline != null) {
            ordered.add(baseline.getValue());
            versions.headMap(baseline.getKey(), true).clear();
        }
        ordered.addAll(versions.values());
        ordered.addAll(repeatable);
        ordered.addAll(after);
        return ordered;
    }

    private static String baseName(String file) {
        return file.substring(file.lastIndexOf('/') + 1);
    }

    private static int compareNaturally(String first, String second) {
        Matcher left = DIGITS_OR_TEXT.matcher(first);
        Matcher right = DIGITS_OR_TEXT.matcher(second);
        while (true) {
            boolean leftGoesOn = left.find();
            boolean rightGoesOn = right.find();
            if (!leftGoesOn || !rightGoesOn) {
                return Boolean.compare(leftGoesOn, rightGoesOn);
            }
            int order = isNumber(left.group()) && isNumber(right.group())
                    ? new BigInteger(left.group()).compareTo(new BigInteger(right.group()))
                    : left.group().compareTo(right.group());
            if (order != 0) {
                return order;
            }
        }
    }

    private static boolean isNumber(String part) {
        return part.charAt(0) >= '0' && part.charAt(0) <= '9';
    }
}
