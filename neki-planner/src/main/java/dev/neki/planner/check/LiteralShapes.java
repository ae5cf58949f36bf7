package dev.neki.planner.check;

import java.util.Map;
import java.util.regex.Pattern;

/** The forms of addresses, bit strings and geometric values. Every value of a type matches its pattern, and so do some texts that are none. */
final class LiteralShapes {
    private static final String NUMBER =
            "\\s*+[+-]?(?>0x[\\w.+-]+|(?:\\d++\\.?\\d*+|\\.\\d++)(?:e[+-]?\\d++)?|nan|inf(?:inity)?)\\s*+";
    private static final String PAIR = NUMBER + "," + NUMBER;
    private static final String POINT = "\\s*+(?:\\(" + PAIR + "\\)|" + PAIR + ")\\s*+";
    private static final String TWO_POINTS = POINT + ",?" + POINT + ",?";
    private static final String POINTS = "(?:" + POINT + ",?)++";

    private static final Map<String, Pattern> SHAPES = Map.ofEntries(
            shape(
                    "inet",
                    "(?:0*(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)(?:\\.|(?![\\d.]))){1,4}(?:/\\d+)?|[\\p{XDigit}:./]*:[\\p{XDigit}:./]*"),
            shape("cidr", "[\\p{XDigit}:./x]+"),
            shape("macaddr", "[\\p{XDigit}\\s:.+x-]+"),
            shape(
                    "macaddr8",
                    "(?!.{0,24}([:.-]).{0,24}(?!\\1)[:.-].{0,24}\\p{XDigit})\\s*(?:\\p{XDigit}{2}[:.-]?){6}(?:(?:\\p{XDigit}{2}[:.-]?){2})?\\S?\\s*"),
            shape("pg_lsn", "\\p{XDigit}{1,8}/\\p{XDigit}{1,8}"),
            shape("bit", "b?[01]*|x\\p{XDigit}*"),
            shape("varbit", "b?[01]*|x\\p{XDigit}*"),
            shape("point", POINT),
            shape("line", "\\s*\\{" + PAIR + "," + NUMBER + "}\\s*|" + enclosed(TWO_POINTS)),
            shape("lseg", enclosed(TWO_POINTS)),
            shape("box", "(?!\\s*\\[)" + enclosed(TWO_POINTS)),
            shape("path", enclosed("\\(" + POINTS + "\\)|" + POINTS)),
            shape("polygon", enclosed(POINTS)),
            shape("circle", "\\s*[<(]?" + POINT + ",?" + NUMBER + "[>)]?\\s*"));

    private LiteralShapes() {}

    /** A type that has no pattern here takes any text. */
    static boolean fits(String type, String text) {
        Pattern shape = SHAPES.get(type);
        return shape == null || shape.matcher(text).matches();
    }

    private static String enclosed(String points) {
        return "\\s*(?:%1$s|\\((?:%1$s)\\s*\\)|\\[(?:%1$s)\\s*[)\\]])\\s*".formatted(points);
    }

    private static Map.Entry<String, Pattern> shape(String type, String pattern) {
        return Map.entry(type, Pattern.compile(pattern, Pattern.CASE_INSENSITIVE));
    }
}
