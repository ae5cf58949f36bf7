package dev.neki.planner.check;

import dev.neki.planner.plan.BindException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** States a rule in one line. */
public final class Rejections {
    public static final String INVALID_GRANT = "0LP01";
    public static final String DUPLICATE_COLUMN = "42701";
    public static final String INVALID_PARAMETER_VALUE = "22023";
    public static final String INVALID_FUNCTION_DEFINITION = "42P13";
    public static final String INVALID_TABLE_DEFINITION = "42P16";
    public static final String INVALID_OBJECT_DEFINITION = "42P17";
    public static final String DEPENDENT_OBJECTS_STILL_EXIST = "2BP01";
    public static final String NOT_IN_PREREQUISITE_STATE = "55000";

    private Rejections() {}

    /** Throws {@link BindException} if the condition holds. The message is a format for the arguments. */
    @SuppressWarnings("AnnotateFormatMethod") // The planner does not depend on Error Prone's annotations.
    public static void rejectIf(boolean wrong, String sqlState, String message, @Nullable Object... arguments) {
        if (wrong) {
            throw new BindException(sqlState, String.format(Locale.ROOT, message, arguments));
        }
    }

    /** Throws if a name occurs twice. The noun says what it names. */
    public static void rejectRepeats(List<String> names, String sqlState, String noun) {
        Set<String> seen = new HashSet<>();
        names.forEach(name -> rejectIf(!seen.add(name), sqlState, "%s \"%s\" specified more than once", noun, name));
    }

    /** Returns a constant such as {@code MATERIALIZED_VIEW} as the words of a message. */
    public static String words(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
