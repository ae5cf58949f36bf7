package dev.neki.server.engine.constraint;

import com.google.common.collect.Iterables;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.keys.ColocatedKeys;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.server.engine.context.Refusals;
import dev.neki.server.engine.context.Schema;
import java.util.List;
import java.util.stream.Stream;

/** Refuses the constraints that neither the shards nor the router can keep. */
public final class KeyRules {
    private KeyRules() {}

    /** A constraint that cannot be kept, with the tables that it is on. */
    public record Violation(List<Relation> tables, PostgresException refusal) {}

    static void check(Schema schema) {
        check(Keys.of(schema));
    }

    /** Checks only these keys. */
    static void check(Keys keys) {
        violations(keys).findFirst().ifPresent(violation -> {
            throw violation.refusal();
        });
    }

    /** Returns every such constraint. */
    public static Stream<Violation> violations(Schema schema) {
        return violations(Keys.of(schema));
    }

    private static Stream<Violation> violations(Keys keys) {
        Placements placements = keys.placements();
        Catalog catalog = placements.catalog();
        return Stream.concat(
                keys.indexes().values().stream()
                        .flatMap(index -> violation(() -> check(catalog, index), index.table())),
                keys.foreignKeys().values().stream()
                        .flatMap(key -> violation(
                                () -> {
                                    checkDeclaration(placements, key);
                                    check(catalog, key);
                                },
                                key.referrer().table(),
                                key.referenced().table())));
    }

    private static Stream<Violation> violation(Runnable rule, Relation... tables) {
        try {
            rule.run();
            return Stream.empty();
        } catch (PostgresException refusal) {
            return Stream.of(new Violation(List.of(tables), refusal));
        }
    }

    private static void checkDeclaration(Placements placements, CrossShardKey key) {
        if (key.addedColumns() == 0) {
            new ColocatedKeys(placements).obstacle(key.definition()).ifPresent(cause -> {
                throw PostgresException.unsupported(
                        "foreign key \"" + key.name() + "\" cannot be kept within one shard key: it " + cause,
                        "Change that, or take the key out of colocated_foreign_keys.");
            });
        }
    }

    private static void check(Catalog catalog, GlobalIndex index) {
        if (!index.columns().stream()
                .allMatch(name -> index.table().column(name).isPresent())) {
            throw cannotHold(index.name(), "it reads whole rows");
        }
        if (index.isExclusion()
                && index.parts().stream().anyMatch(part -> part.type().kind() == PgType.Kind.PSEUDO)) {
            throw cannotHold(index.name(), "its index does not tell the type of one of its expressions");
        }
        // Reading such a value runs the domain's checks, which must not run with the router's rights.
        if (index.rejectsConflicts() && index.parts().stream().anyMatch(part -> mayNestDomain(catalog, part.type()))) {
            throw cannotHold(index.name(), "it has a domain inside an array, a range or a composite type");
        }
        if (index.rejectsConflicts()) {
            index.parts().forEach(part -> requireOwnersType(catalog, part.type(), index.table(), index.name()));
        }
        if (index.isExclusion()
                && index.parts().stream().anyMatch(part -> mayHaveUsersDifference(catalog, part.type()))) {
            throw cannotHold(index.name(), "it excludes ranges whose subtype_diff is a user's function");
        }
    }

    /** GiST calls that function as the role that writes an entry, which is a superuser. */
    private static boolean mayHaveUsersDifference(Catalog catalog, PgType type) {
        return typesInside(catalog, type)
                .filter(part -> part.kind() == PgType.Kind.RANGE && !part.isBuiltIn())
                .anyMatch(range -> catalog.userObjects().implicitCalls().stream()
                        .flatMap(call -> catalog.findFunction(call.function()).stream())
                        .anyMatch(function -> !function.isBuiltIn()
                                && function.argumentTypes().equals(List.of(range.subtype(), range.subtype()))));
    }

    /** A key's values are read from text as its table's owner. Whoever owns a composite type can put a domain into it. */
    private static void requireOwnersType(Catalog catalog, PgType type, Relation table, String key) {
        boolean hasOthers = typesInside(catalog, type)
                .filter(part -> part.kind() == PgType.Kind.COMPOSITE)
                .anyMatch(part -> !catalog.hasPrivilegesOf(
                        catalog.relation(part.relation()).owner(), table.owner()));
        if (hasOthers) {
            throw cannotHold(key, "it has a composite type of another role than its table's owner");
        }
    }

    private static PostgresException cannotHold(String key, String cause) {
        return Refusals.toPostgres(WriteRefusals.cannotHold(key, cause));
    }

    private static boolean mayNestDomain(Catalog catalog, PgType type) {
        return typesInside(catalog, type).anyMatch(part -> part.kind() == PgType.Kind.DOMAIN);
    }

    /** Returns a type and all that its values are made of. */
    private static Stream<PgType> typesInside(Catalog catalog, PgType type) {
        Stream<Integer> parts = switch (type.kind()) {
            case DOMAIN -> Stream.of(type.base());
            case BASE -> type.isArray() ? Stream.of(type.element()) : Stream.empty();
            case RANGE -> Stream.of(type.subtype());
            case MULTIRANGE -> Stream.of(type.range());
            case COMPOSITE ->
                catalog.relation(type.relation()).columns().stream().map(Attribute::type);
            case ENUM, PSEUDO -> Stream.empty();
        };
        return Stream.concat(Stream.of(type), parts.flatMap(part -> typesInside(catalog, catalog.type(part))));
    }

    private static void check(Catalog catalog, CrossShardKey key) {

        if (key.definition().equalities().stream()
                .anyMatch(operator -> !catalog.operator(operator).canMerge()
                        && !catalog.operator(operator).name().equals("="))) {
            throw cannotHold(key.name(), "it has a PERIOD");
        }
        for (Relation table : List.of(key.referrer().table(), key.referenced().table())) {
            if (catalog.isBoundByPolicies(table.owner(), table)) {
                throw cannotHold(key.name(), "row security is forced on the owner of \"" + table.name() + "\"");
            }
            for (Attribute column :
                    Iterables.concat(key.referrer().columns(), key.referenced().columns())) {
                PgType type = catalog.baseType(column.type());
                if (mayNestDomain(catalog, type)) {
                    throw cannotHold(key.name(), "it has a domain inside an array, a range or a composite type");
                }
                requireOwnersType(catalog, type, table, key.name());
            }
        }
    }
}
