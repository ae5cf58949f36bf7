package dev.neki.parser;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WithMethodsTest {
    @Test
    void everyLargeRecordHasOneForEachComponent() throws Exception {
        List<Class<?>> large = nodeClasses().stream()
                .filter(type -> components(type).size() >= 4)
                .toList();

        assertThat(large).hasSizeGreaterThan(50);
        for (Class<?> type : large) {
            for (RecordComponent component : components(type)) {
                Method method = type.getMethod(methodName(component.getName()), component.getType());
                assertThat(method.getReturnType()).isEqualTo(type);
            }
        }
    }

    private static String methodName(String component) {
        if (component.equals("with")) {
            return "withCommonTables";
        }
        return component.matches("with[A-Z].*")
                ? component
                : "with" + Character.toUpperCase(component.charAt(0)) + component.substring(1);
    }

    private static List<RecordComponent> components(Class<?> type) {
        return Arrays.stream(type.getRecordComponents())
                .filter(component -> component.getType() != Position.class)
                .toList();
    }

    private static List<Class<?>> nodeClasses() throws IOException, URISyntaxException, ClassNotFoundException {
        Path root = Path.of(
                Node.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        List<Class<?>> classes = new ArrayList<>();
        try (Stream<Path> files = Files.walk(root.resolve("dev"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                String name = root.relativize(file).toString().replaceAll("[/\\\\]", ".");
                Class<?> type = Class.forName(name.replaceFirst("\\.class$", ""));
                if (type.isRecord() && Node.class.isAssignableFrom(type)) {
                    classes.add(type);
                }
            }
        }
        return classes;
    }
}
