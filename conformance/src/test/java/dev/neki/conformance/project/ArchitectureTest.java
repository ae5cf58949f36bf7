package dev.neki.conformance.project;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExportsTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Maven's enforcer keeps the modules apart. These rules hold inside them. */
class ArchitectureTest {
    private static JavaClasses classes;

    @BeforeAll
    static void importClasses() {
        classes = new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("dev.neki");
    }

    /** The graph is large, and the JVM goes on to other tests. */
    @AfterAll
    static void releaseClasses() {
        classes = null;
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.neki.(**)").should().beFreeOfCycles().check(classes);
    }

    @Test
    void theParserAndThePlannerDoNoIo() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.neki.parser..", "dev.neki.planner..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "java.net..", "java.nio.channels..", "java.nio.file..", "java.sql..", "dev.neki.topology.store")
                .check(classes);
    }

    /** The server runs on the class path, where nothing else would keep it out of the libraries' internal packages. */
    @Test
    void theServerUsesOnlyWhatTheLibrariesExport() {
        String[] exported = Sources.JAVA.units().stream()
                .map(CompilationUnitTree::getModule)
                .filter(Objects::nonNull)
                .flatMap(module -> module.getDirectives().stream())
                .flatMap(directive -> directive instanceof ExportsTree exports && exports.getModuleNames() == null
                        ? Stream.of(exports.getPackageName().toString())
                        : Stream.empty())
                .toArray(String[]::new);
        noClasses()
                .that()
                .resideInAPackage("dev.neki.server..")
                .should()
                .dependOnClassesThat(resideInAPackage("dev.neki..")
                        .and(resideOutsideOfPackage("dev.neki.server.."))
                        .and(resideOutsideOfPackages(exported)))
                .check(classes);
    }

    @Test
    void everyPackageIsDescribedAndNullMarked() {
        assertThat(Sources.files(".java").stream()
                        .filter(file -> !file.endsWith("module-info.java"))
                        .map(file -> file.resolveSibling("package-info.java"))
                        .distinct()
                        .filter(info -> !isDescribedAndNullMarked(info)))
                .isEmpty();
    }

    @Test
    void everyPublicTypeHasJavadoc() {
        List<String> undocumented = new ArrayList<>();
        for (CompilationUnitTree unit : Sources.JAVA.units()) {
            findUndocumented(new TreePath(unit), unit.getTypeDecls(), unit.getPackageName() + ".", undocumented);
        }
        assertThat(undocumented).isEmpty();
    }

    private static boolean isDescribedAndNullMarked(Path info) {
        return Files.exists(info) && Sources.read(info).matches("(?s)/\\*\\*.*@NullMarked.*");
    }

    private static void findUndocumented(
            TreePath owner, List<? extends Tree> members, String prefix, List<String> found) {
        boolean allPublic = owner.getLeaf().getKind() == Tree.Kind.INTERFACE;
        for (Tree member : members) {
            if (member instanceof ClassTree type
                    && (allPublic || type.getModifiers().getFlags().contains(Modifier.PUBLIC))) {
                TreePath path = new TreePath(owner, type);
                String name = prefix + type.getSimpleName();
                if (Sources.JAVA.trees().getDocComment(path) == null) {
                    found.add(name);
                }
                findUndocumented(path, type.getMembers(), name + ".", found);
            }
        }
    }
}
