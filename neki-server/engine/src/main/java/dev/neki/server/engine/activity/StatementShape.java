package dev.neki.server.engine.activity;

import dev.neki.parser.QueryShape;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes a statement with parameters in place of its constants, so that it holds no value and no secret. */
public final class StatementShape {
    private static final int MAX_SOURCE = 65_536;
    private static final int MAX_SHAPE = 4096;
    private static final Pattern CONSTANT = Pattern.compile("\0.");

    private StatementShape() {}

    /** Returns the shape, which leaves out comments and layout. Of a very long statement only the kind is left. */
    public static String of(@Nullable Statement syntax, String sql) {
        if (syntax == null) {
            return "";
        }
        if (sql.length() > MAX_SOURCE) {
            return "(a long " + syntax.getClass().getSimpleName() + " statement)";
        }
        AtomicInteger number = new AtomicInteger(Trees.findAll(syntax, Parameter.class).stream()
                .mapToInt(Parameter::number)
                .max()
                .orElse(0));
        String shape = CONSTANT.matcher(QueryShape.of(syntax.toSql(), true).key())
                .replaceAll(constant -> "\\$" + number.incrementAndGet());
        return shape.length() > MAX_SHAPE ? shape.substring(0, MAX_SHAPE) : shape;
    }
}
