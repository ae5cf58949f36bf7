package dev.neki.planner.extension;

import dev.neki.planner.bundle.BundleReader;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The operator classes of Postgres 18 and of the {@link BundledExtensions}. */
public record OperatorClasses(List<OperatorClass> all) {
    /**
     * A row of {@code pg_opclass}.
     *
     * @param extension null for one of Postgres's own
     * @param type the name of the type that it indexes
     */
    public record OperatorClass(
            @Nullable String extension, String method, String name, String type, boolean isDefault) {}

    public static OperatorClasses bundled() {
        return Holder.BUNDLED;
    }

    private static final class Holder {
        static final OperatorClasses BUNDLED =
                BundleReader.read(OperatorClasses.class, "operator-classes.bundle", text -> text);
    }
}
